"""Each slot's units, as declarations."""
