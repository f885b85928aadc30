"""Plain networks, the weights format and the shipped weights."""
