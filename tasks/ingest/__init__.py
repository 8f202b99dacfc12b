"""From files and live sources, through the quality gate, into the lake."""
