"""One module for each part of the viewer. Each has a `router`."""
