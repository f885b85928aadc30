"""Grids, surfaces, and the only code that knows file formats."""
