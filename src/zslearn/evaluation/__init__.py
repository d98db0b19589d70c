"""Protocols, sweeps and their results."""
