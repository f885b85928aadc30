# The paper's network and its three loss terms, set up so that the weights suit real files.
trainer:
  max_epochs: 100
  gradient_clip_val: 1.0
  log_every_n_steps: 10
  num_sanity_val_steps: 0
model:
  class_path: dem_sr.training.gisr_module.GisrModule
  init_args:
    network: gisr
    network_args: {scaling: detail}
    height_loss: relative
    height_weight: 1.0
    feature_weight: 1.0
    adversarial_weight: 0.01
    lr: 0.001
    schedule: decay
data:
  class_path: dem_sr.training.tile_data.TileDataModule
  init_args:
    scale: 4
    coarsening: mix
    batch_size: 16
    epoch_tiles: 2000
    val_tiles: 256
