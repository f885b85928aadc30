"""Reading survey points from tables, vector files and lidar."""
