"""Assembly of units into Markdown, HTML and the view JSON."""
