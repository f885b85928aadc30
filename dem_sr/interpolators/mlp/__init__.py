"""A multilayer perceptron from position to height, with MATLAB's six trainers."""
