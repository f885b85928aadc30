# A small gisr-fast, trained from nothing for 45 seconds on the embedded DEM.
trainer:
  max_epochs: -1
  max_time: "00:00:00:45"
  default_root_dir: runs/demo
  gradient_clip_val: 1.0
  num_sanity_val_steps: 0
  enable_model_summary: false
model:
  class_path: dem_sr.training.gisr_module.GisrModule
  init_args:
    network: gisr-fast
    network_args: {width: 24, depth: 4}
    height_loss: relative
    feature_weight: 0
    adversarial_weight: 0
    optimizer: soap
    lr: 0.004
    schedule: decay
data:
  class_path: dem_sr.training.tile_data.TileDataModule
  init_args:
    scale: 4
    coarsening: mean
    tile: 96
    context: true
    batch_size: 8
    epoch_tiles: 2400
