"""Models, table declarations, settings, rule sets and the exchange's rules."""
