"""Errors, names, files, class tables, examples and metrics. Needs only numpy."""
