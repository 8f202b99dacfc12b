"""Live data: an adapter for each service, and a plan for each table."""
