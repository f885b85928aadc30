# The support vector paper: 200 points of a small site, against a neural net and nearest neighbour.
title: Support vector regression
full: {side: 25}
quick: {side: 25, places: 4}
experiments:
  methods:
    kind: gridding
    title: SVR, a neural net and nearest neighbour
    claim: Errors spread by 0.60 for SVR, 0.65 for the net and 0.81 for nearest neighbour. The
      polynomial kernel is the best, and its lead over the net is not significant.
    points: 200
    show: [ground]
    rows:
      SVR, polynomial: {method: svr, parameters: {kernel: polynomial}}
      SVR, RBF: {method: svr, parameters: {kernel: rbf}}
      SVR, linear: {method: svr, parameters: {kernel: linear}}
      neural net: {method: mlp, parameters: {hidden: "20"}}
      nearest: {method: nearest}
      our kriging: {method: kriging}
