# SRResNet as published. For another factor, also give --model.network_args '{scale: N}'.
trainer:
  max_epochs: 100
  precision: 32-true  # the layers carry whole heights, which bf16 would round
  log_every_n_steps: 10
  num_sanity_val_steps: 0
model:
  class_path: dem_sr.training.gisr_module.GisrModule
  init_args:
    network: srresnet
    height_loss: squared
    feature_weight: 0
    adversarial_weight: 0
    lr: 0.0001
data:
  class_path: dem_sr.training.tile_data.TileDataModule
  init_args:
    scale: 4
    coarsening: mean
    batch_size: 16
    epoch_tiles: 10035
