"""`report.html`: one offline page for a run, a sweep or an evaluation. It has no scripts, and loads no torch."""
