"""The bases that methods extend."""
