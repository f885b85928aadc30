"""Kriging: the models, the equations, and their fast forms for grids and points."""
