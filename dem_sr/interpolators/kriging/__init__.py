"""Kriging: the models, the equations, and their fast forms on regular grids."""
