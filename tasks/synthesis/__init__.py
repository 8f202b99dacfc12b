"""Code turns five domain results into GO, WAIT or PASS."""
