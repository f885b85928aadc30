"""Coarse grids and training tiles from true surfaces, and the splits between them."""
