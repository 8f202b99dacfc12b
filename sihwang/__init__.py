"""A daily research desk for the Korean stock market."""
