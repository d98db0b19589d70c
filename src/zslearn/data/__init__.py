"""Readers and writers of users' files and benchmark files."""
