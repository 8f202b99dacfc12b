"""The desk's logic, as plain typed functions."""
