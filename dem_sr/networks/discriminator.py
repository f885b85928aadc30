"""GISR's fully convolutional network, which judges whether a tile is real ground."""

from torch import nn

from dem_sr.networks.layers import Conv3


def discriminator(first: int = 64) -> nn.Sequential:
    layers: list[nn.Module] = []
    inputs = 1
    for width in (first, 2 * first, 4 * first, 8 * first):
        layers += [Conv3(inputs, width), *([nn.BatchNorm2d(width)] if inputs > 1 else [])]
        layers += [nn.LeakyReLU(0.2), nn.Conv2d(width, width, 3, stride=2, padding=1)]
        layers += [nn.BatchNorm2d(width), nn.LeakyReLU(0.2)]
        inputs = width
    layers += [nn.AdaptiveAvgPool2d(1), nn.Conv2d(inputs, 2 * inputs, 1), nn.LeakyReLU(0.2)]
    return nn.Sequential(*layers, nn.Conv2d(2 * inputs, 1, 1), nn.Sigmoid())
