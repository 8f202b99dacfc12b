"""Archives of a home, its daily copies, and mending it."""
