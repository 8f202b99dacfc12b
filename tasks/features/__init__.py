"""Pure functions of the as-of view, each with a bounded look-back."""
