# The shipped upscaler. The rate falls to zero at the end, whether that is steps or time.
trainer:
  max_epochs: -1
  max_time: "00:02:00:00"
  gradient_clip_val: 1.0
  num_sanity_val_steps: 0
model:
  class_path: dem_sr.training.gisr_module.GisrModule
  init_args:
    network: gisr-fast
    network_args: {width: 40, depth: 8}
    height_loss: relative
    slope_weight: 0.25
    regret_weight: 2.0
    feature_weight: 0
    adversarial_weight: 0
    optimizer: soap
    lr: 0.002
    weight_decay: 0.01
    schedule: decay
data:
  class_path: dem_sr.training.tile_data.TileDataModule
  init_args:
    scale: [2, 2, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 6, 8]
    coarsening: mix
    tile: 160
    coarse_tile: 28
    context: true
    shrink: true
    batch_size: 8
    epoch_tiles: 20000
    val_tiles: 400
