# Every upscaling network, trained afresh on cell means for the same time with the same optimiser.
title: The upscaling networks at equal cost
full:
  seconds: 600
  side: 384
  flags: &flags
    all: {data.coarsening: mean, data.val_tiles: 32, model.optimizer: soap}
    gisr.yaml: {data.batch_size: 4}
    gisr-fast.yaml: {data.scale: 4}
    srcnn.yaml: &baseline
      {data.batch_size: 4, model.lr: 0.001, model.schedule: decay, trainer.gradient_clip_val: 1}
    srresnet.yaml: *baseline
    tfasr.yaml: *baseline
quick: {seconds: 20, side: 128, places: 3, flags: *flags}
experiments:
  equal-time:
    kind: upscaling
    title: At x4
    show: [ground]
    rows:
      bicubic: {method: bicubic}
      kriging: {method: kriging}
      SRCNN: {config: srcnn.yaml}
      SRResNet: {config: srresnet.yaml}
      TfaSR: {config: tfasr.yaml}
      GISR: {config: gisr.yaml}
      gisr-fast: {config: gisr-fast.yaml}
      gisr-fast, as shipped: {weights: gisr-fast}
