"""All of Lightning: data, modules, losses, callbacks and the training commands."""
