# CEDGAN as published: one height scale for all ground, no mask, and the adversarial loss alone.
trainer:
  max_epochs: 200
  check_val_every_n_epoch: 10
  precision: 32-true  # in bf16, that one scale would step by tens of metres
  num_sanity_val_steps: 0
model:
  class_path: dem_sr.training.cedgan_module.CedganModule
  init_args:
    network: cedgan
    lr: 0.0002
    discriminator_lr: 0.0002
data:
  class_path: dem_sr.training.point_data.PointDataModule
  init_args:
    layout: uniform
    samples: 100
    batch_size: 64
    epoch_tiles: 48000
    val_tiles: 12000
