"""One module per family of commands. Each imports its heavy libraries inside the command, to keep start-up short."""
