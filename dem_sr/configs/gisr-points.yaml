# The shipped network of `grid` and `fill`. The rate falls to zero at the end of the run.
trainer:
  max_epochs: -1
  max_time: "00:02:00:00"
  gradient_clip_val: 1.0
  num_sanity_val_steps: 0
model:
  class_path: dem_sr.training.gisr_module.GisrModule
  init_args:
    network: gisr-points
    network_args: {width: 48, depth: 10}
    height_loss: local
    slope_weight: 0.25
    feature_weight: 0
    adversarial_weight: 0
    optimizer: soap
    lr: 0.0012
    weight_decay: 0.01
    schedule: decay
data:
  class_path: dem_sr.training.point_data.PointDataModule
  init_args:
    layout: mix
    tile: 116
    echoes: 4
    shrink: true
    batch_size: 6
    epoch_tiles: 24000
    val_tiles: 96
