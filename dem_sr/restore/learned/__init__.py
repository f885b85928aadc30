"""Networks as methods of `grid` and `fill`, and the choice between them and kriging."""
