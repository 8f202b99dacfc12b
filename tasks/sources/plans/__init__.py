"""What each table lacks, which sources to ask in which order, and what to say when none answers."""
