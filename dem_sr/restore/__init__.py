"""Upscaling, gridding and filling: the registry of methods, and the engine that streams them."""
