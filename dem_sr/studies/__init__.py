"""The papers' experiments, rerun on any ground."""
