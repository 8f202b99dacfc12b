"""One scorer and one set of metrics for the desk's record, the funds and the arena, with luck as the yardstick."""
