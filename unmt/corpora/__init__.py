"""Finding, fetching and cleaning the text that a system learns from, and the demo's grammar."""
