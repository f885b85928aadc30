# The GISR paper's experiments. The quick budget also narrows every network.
title: GISR's experiments
full:
  flags:
    all: {data.coarsening: mean}
quick:
  seconds: 15
  side: 192
  places: 4
  flags:
    all:
      data.coarsening: mean
      data.tile: 32
      data.batch_size: 4
      data.val_tiles: 16
      model.optimizer: soap
      model.lr: 0.003
      model.schedule: decay
      trainer.gradient_clip_val: 1
      trainer.log_every_n_steps: 5
    gisr.yaml:
      model.network_args: {width: 16, blocks: 2, scaling: detail}
      model.discriminator_width: 8
    srcnn.yaml: {model.network_args: {width: 32}}
    srresnet.yaml: {model.network_args: {width: 16, blocks: 2}}
    tfasr.yaml: {model.network_args: {width: 16, blocks: 2}}
experiments:
  methods:
    kind: upscaling
    title: The six methods
    claim: GISR's RMSE is 0.23 to 0.43 of bicubic's, and the least of the six in all four areas.
    show: [ground, losses]
    rows: &six
      bicubic: {method: bicubic}
      kriging: {method: kriging}
      SRCNN: {config: srcnn.yaml}
      SRResNet: {config: srresnet.yaml}
      TfaSR: {config: tfasr.yaml}
      GISR: {config: gisr.yaml}
  global-module:
    kind: upscaling
    title: Without the global module, and drainage lines
    claim: RMSE is 8.18 with the module and 10.39 without; kriging alone has 10.12. Drainage lines
      are truer with it.
    rows:
      kriging: {method: kriging}
      with: {config: gisr.yaml, flags: {model.network_args: {scaling: range}}}
      without:
        {config: gisr.yaml, flags: {model.network_args: {scaling: range, global_module: false}}}
  losses:
    kind: upscaling
    title: The loss terms
    claim: RMSE is 6.35 with heights alone, 40.3 with features alone, 62.6 with the discriminator
      alone and 8.99 with all three, which have the best SSIM.
    rows:
      heights: {config: gisr.yaml, flags: {model.feature_weight: 0, model.adversarial_weight: 0}}
      features: {config: gisr.yaml, flags: {model.height_weight: 0, model.adversarial_weight: 0}}
      discriminator: {config: gisr.yaml, flags: {model.height_weight: 0, model.feature_weight: 0}}
      all three: {config: gisr.yaml}
  alpha-beta:
    kind: upscaling
    title: Alpha and beta
    claim: RMSE falls as alpha rises (9.07, 7.33, 6.79) and as beta falls (8.45, 7.33, 6.44). SSIM
      is best at 1 and 0.01.
    rows:
      1 and 0.1: {config: gisr.yaml, flags: {model.adversarial_weight: 0.1}}
      1 and 0.01: {config: gisr.yaml}
      1 and 0.001: {config: gisr.yaml, flags: {model.adversarial_weight: 0.001}}
      0.1 and 0.01: {config: gisr.yaml, flags: {model.height_weight: 0.1}}
      10 and 0.01: {config: gisr.yaml, flags: {model.height_weight: 10}}
  factors:
    kind: upscaling
    title: Factors 2, 4 and 6
    claim: RMSE is 5.70, 7.33 and 8.98.
    rows:
      x2: {config: gisr.yaml, flags: {data.scale: 2}, scale: 2}
      x4: {config: gisr.yaml}
      x6: {config: gisr.yaml, flags: {data.scale: 6}, scale: 6}
  transfer:
    kind: upscaling
    title: Another data set
    claim: GISR's RMSE is 5.87 and kriging's 5.93; the other networks have 7.8 or more.
    is_transfer: true
    rows: *six
