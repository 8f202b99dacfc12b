"""Stages, the WAIT list, positions, and the grading of predictions."""
