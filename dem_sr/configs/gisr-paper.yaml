# GISR as published: lattice samples, each tile scaled by its range, Adam at a constant rate.
# The paper kriged with PyKrige's own fits: add --data.kriging pykrige for that.
trainer:
  max_epochs: 100
  log_every_n_steps: 10
  num_sanity_val_steps: 0
model:
  class_path: dem_sr.training.gisr_module.GisrModule
  init_args:
    network: gisr
    height_loss: scaled
    height_weight: 1.0
    feature_weight: 1.0
    adversarial_weight: 0.01
    lr: 0.0002
    schedule: constant
data:
  class_path: dem_sr.training.tile_data.TileDataModule
  init_args:
    scale: 4
    coarsening: lattice
    batch_size: 16
    epoch_tiles: 10035
