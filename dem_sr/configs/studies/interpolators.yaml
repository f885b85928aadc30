# The interpolators paper: six methods with its settings, on half the cells in four distributions.
title: Six interpolators and four point distributions
full: {side: 216, places: 3}
quick:
  side: 64
  places: 4
  parameters: {mlp: {epochs: 20}}
experiments:
  methods:
    kind: gridding
    title: Methods by distribution
    claim: Kriging, Shepard, the multiquadric and TIN are close, IDW is a little behind, and the
      perceptron has about 1.6 times their error.
    patterns: [curvature, grid, random, uniform]
    show: [ground, sinks]
    rows:
      kriging: {method: kriging, parameters: {variogram: linear, slope: 1, nugget: 0}}
      Shepard: {method: shepard}
      IDW: {method: idw}
      multiquadric: {method: rbf}
      TIN: {method: tin}
      perceptron: {method: mlp, parameters: {hidden: "30,30,30"}}
      our kriging: {method: kriging}
