"""Upscaling: the registry of methods, and the engine that streams them."""
