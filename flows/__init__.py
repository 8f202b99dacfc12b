"""The Prefect DAGs: a thin skin over the plain functions in tasks/."""
