# The CEDGAN paper's experiments. The quick budget also narrows the networks.
title: CEDGAN's experiments
quick:
  seconds: 15
  tiles: 128
  flags:
    all: {data.batch_size: 16, data.val_tiles: 8, trainer.log_every_n_steps: 5}
    cedgan.yaml:
      model.network_args: {width: 16, scaling: tile, mask: true}
      model.discriminator_width: 8
      model.lr: 0.008
experiments:
  slope:
    kind: tiles
    title: At m = 100, with feature maps, and error against slope
    claim: RMSE is 0.88 of IDW's. A cell's error correlates with its slope, by 0.44 (Pearson) and
      0.52 (Spearman).
    show: [ground, features, losses]
    rows:
      as published: {config: cedgan-paper.yaml}
      cedgan.yaml: {config: cedgan.yaml}
  densities:
    kind: tiles
    title: Nine densities
    claim: CEDGAN beats IDW at every density, with 0.75 to 0.97 of its error.
    rows:
      m = 36: {config: cedgan.yaml, flags: {data.samples: 36}}
      m = 49: {config: cedgan.yaml, flags: {data.samples: 49}}
      m = 64: {config: cedgan.yaml, flags: {data.samples: 64}}
      m = 81: {config: cedgan.yaml, flags: {data.samples: 81}}
      m = 100: {config: cedgan.yaml}
      m = 121: {config: cedgan.yaml, flags: {data.samples: 121}}
      m = 144: {config: cedgan.yaml, flags: {data.samples: 144}}
      m = 169: {config: cedgan.yaml, flags: {data.samples: 169}}
      m = 196: {config: cedgan.yaml, flags: {data.samples: 196}}
  random:
    kind: tiles
    title: Random sampling
    claim: With 100 random samples, the error is about 1.6 times that with 100 even ones.
    rows:
      uniform: {config: cedgan.yaml}
      random: {config: cedgan.yaml, flags: {data.layout: random}}
  transfer:
    kind: tiles
    title: New ground
    claim: The m = 36 model works on new ground without retraining, with about 2.2 times the error.
    is_transfer: true
    rows:
      m = 36: {config: cedgan.yaml, flags: {data.samples: 36}}
