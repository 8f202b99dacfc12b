"""A generated market with fictional names, for the demo, the tests and the benchmarks."""
