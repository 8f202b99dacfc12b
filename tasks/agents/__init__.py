"""The one runner behind every agent and unit, its gates, and the five domain agents."""
