"""A report as terminal text, Markdown or one HTML file. Whatever came from the input stays text in each."""
