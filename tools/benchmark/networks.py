"""Seeded, untrained networks in shapes that nothing else in the project uses."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import nn


@dataclass(frozen=True)
class Network:
    module: nn.Sequential
    shape: tuple[int, ...]
    eps: float
    """Of the regions that are asked about."""

    def points(self, count: int) -> torch.Tensor:
        return torch.rand(count, *self.shape, generator=torch.Generator().manual_seed(1)) * 2 - 1


class View(nn.Module):
    """auto_LiRPA cannot read what nn.Unflatten exports."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.shape = shape

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.view(-1, *self.shape)


def dense(*sizes: int, activation: Callable[[], nn.Module] = nn.ReLU) -> list[nn.Module]:
    return [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), activation())][:-1]


def conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups), nn.ReLU()]


def upconv(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.ConvTranspose2d(inputs, outputs, 4, 2, 1), nn.ReLU()]


def network(shape: tuple[int, ...], eps: float, *parts: list[nn.Module]) -> Network:
    """Scales each layer so that its outputs have about the spread that training leaves."""
    layers = nn.Sequential(*(layer for part in parts for layer in part))
    made = Network(layers.eval().requires_grad_(False), shape, eps)
    values = made.points(64)
    for layer in layers:
        if hasattr(layer, "weight"):
            spread = layer(values).std()
            layer.weight /= spread
            layer.bias /= spread
        values = layer(values)
    return made


def flat(*sizes: int) -> list[nn.Module]:
    return [nn.Flatten(), *dense(*sizes)]


NETWORKS: dict[str, Callable[[], Network]] = {
    "tiny": lambda: network((3,), 0.05, dense(3, 17, 17, 2)),
    "deep": lambda: network((20,), 1e-4, dense(20, *[44] * 24, 5)),
    "wide": lambda: network((300,), 1e-3, dense(300, 1500, 1500, 10)),
    "tanh": lambda: network((50,), 0.005, dense(50, 150, 150, 150, 10, activation=nn.Tanh)),
    "odd": lambda: network(
        (3, 27, 27), 1e-3, conv(3, 13, 3), conv(13, 21, 5, 2), conv(21, 37, 3, 2), flat(1813, 50, 7)
    ),
    "depthwise": lambda: network(
        (3, 32, 32),
        1e-3,
        conv(3, 24, 3, 2) + conv(24, 24, 3, groups=24) + conv(24, 40, 1),
        conv(40, 40, 3, 2, groups=40) + conv(40, 56, 1) + flat(3584, 10),
    ),
    "pooled": lambda: network(
        (1, 28, 28),
        1e-3,
        [*conv(1, 6, 5), nn.MaxPool2d(2), *conv(6, 14, 5), nn.MaxPool2d(2)],
        flat(686, 84, 10),
    ),
    "generator": lambda: network(
        (6,),
        0.005,
        [nn.Linear(6, 720), nn.ReLU(), View(20, 6, 6)],
        upconv(20, 11) + upconv(11, 3) + conv(3, 9, 3, 2) + flat(1296, 4),
    ),
}


def build(name: str) -> Network:
    torch.manual_seed(0)
    return NETWORKS[name]()
