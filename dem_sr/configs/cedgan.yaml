# The paper's layers and loop, with what they need on any terrain: each tile scaled by its own
# samples, a mask channel, and a height loss. The rate falls to zero at the end of the run.
trainer:
  max_epochs: 20
  num_sanity_val_steps: 0
model:
  class_path: dem_sr.training.cedgan_module.CedganModule
  init_args:
    network: cedgan
    network_args: {scaling: tile, mask: true}
    height_weight: 1.0
    adversarial_weight: 0.001
    optimizer: soap
    lr: 0.002
    schedule: decay
    clip: 1.0
data:
  class_path: dem_sr.training.point_data.PointDataModule
  init_args:
    layout: uniform
    samples: 100
    batch_size: 32
    epoch_tiles: 24000
    val_tiles: 128
