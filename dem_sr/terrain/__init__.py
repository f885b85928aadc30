"""What is measured on a surface."""
