"""One slot's work as plain functions: the pool, the agents, synthesis, the units in order, and publication."""
