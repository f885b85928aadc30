"""The classical methods."""
