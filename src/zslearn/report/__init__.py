"""Results as terminal tables, pages and plots."""
