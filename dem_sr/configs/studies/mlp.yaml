# The feedforward networks paper: six trainers, by layout, terrain class and point distribution.
title: Six trainers of a perceptron
full:
  side: 128
  parameters: {mlp: {epochs: 2000}}
quick:
  side: 36
  parameters: {mlp: {epochs: 60}}
experiments:
  trainers:
    kind: gridding
    title: Trainers
    claim: On every terrain the order is scg, lm, rp, cgf, gdx, gd, and the differences are
      significant. Its means mix layouts, and scg ran only on the largest.
    by_class: true
    patterns: [curvature, grid, random, uniform]
    vary: {hidden: ["10", "30,30,30", "80,80,80,80,80"]}
    rows:
      scg: {method: mlp, parameters: {trainer: scg}}
      lm: {method: mlp, parameters: {trainer: lm}}
      rp: {method: mlp, parameters: {trainer: rp}}
      cgf: {method: mlp, parameters: {trainer: cgf}}
      gdx: {method: mlp, parameters: {trainer: gdx}}
      gd: {method: mlp, parameters: {trainer: gd}}
