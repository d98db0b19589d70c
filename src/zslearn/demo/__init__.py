"""The demo's data and picture."""
