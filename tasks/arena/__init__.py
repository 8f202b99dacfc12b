"""A contest of positions, scored on prices that did not exist when they were submitted."""
