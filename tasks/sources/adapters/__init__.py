"""One module per service: its addresses and shapes, turned into rows of our tables."""
