"""Statistics of errors, and tests of whether methods differ."""
