"""What a user would run in place of each job: auto_LiRPA if it can be imported, or PyTorch."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from networks import Network
from torch import nn
from torch.utils._python_dispatch import _disable_current_modes

Peer = Callable[[torch.Tensor], object]
"""Answers a batch of queries."""

BISECTIONS = 12
LIRPA_METHODS = {
    "ibp": "IBP",
    "zonotope": "CROWN",
    "crown-ibp": "CROWN-IBP",
    "fast-lin": "CROWN",
    "forward": "Forward+Backward",
    "alpha-crown": "CROWN-Optimized",
}


def evaluation(network: Network, _method: str) -> Peer:
    module = copy.deepcopy(network.module).double()
    return lambda points: module(points.double())


def segments(network: Network, method: str) -> Peer:
    """ExactLine on dense tensors: every breakpoint is a whole input of the next layer."""
    if method != "exact" or any(isinstance(m, nn.Tanh | nn.MaxPool2d) for m in network.module):
        raise NotImplementedError

    def outputs(nodes: torch.Tensor) -> torch.Tensor:
        for layer in network.module:
            if isinstance(layer, nn.ReLU):
                before, after = nodes[:-1].flatten(1), nodes[1:].flatten(1)
                piece, neuron = torch.nonzero(before * after < 0, as_tuple=True)
                share = before[piece, neuron] / (before[piece, neuron] - after[piece, neuron])
                crossings = before[piece].lerp(after[piece], share[:, None])
                order = torch.cat([torch.arange(len(nodes)), piece + share.double()]).argsort()
                nodes = torch.cat([nodes, crossings.view(-1, *nodes.shape[1:])])[order]
            nodes = layer(nodes)
        return nodes

    return lambda pairs: [outputs(ends) for ends in pairs]


def bounded(module: nn.Module, network: Network, **options: str) -> Any:
    from auto_LiRPA import BoundedModule

    return BoundedModule(copy.deepcopy(module), network.points(1), options)


def boxes(centers: torch.Tensor, eps: torch.Tensor | float) -> Any:
    from auto_LiRPA import BoundedTensor, PerturbationLpNorm

    with _disable_current_modes():  # The count of operations would keep it from being made.
        return BoundedTensor(centers, PerturbationLpNorm(x_L=centers - eps, x_U=centers + eps))


def bounds(network: Network, method: str) -> Callable[..., Any]:
    is_parallel = method in ("zonotope", "fast-lin")
    has_patches = method != "forward" and not any(
        isinstance(m, nn.ConvTranspose2d) or getattr(m, "groups", 1) > 1 for m in network.module
    )
    model = bounded(
        network.module,
        network,
        activation_bound_option="same-slope" if is_parallel else "adaptive",
        conv_mode="patches" if has_patches else "matrix",
    )

    def solve(centers: torch.Tensor, eps: Any = network.eps, rows: Any = None) -> Any:
        with torch.set_grad_enabled(method == "alpha-crown"):
            name = LIRPA_METHODS.get(method, "CROWN")
            return model.compute_bounds((boxes(centers, eps),), C=rows, method=name)

    return solve


def radii(network: Network, method: str) -> Peer:
    """Bisects the logarithm of the radius to about our default tolerance."""
    solve = bounds(network, method)

    def search(centers: torch.Tensor) -> torch.Tensor:
        outputs = network.module(centers)
        units = torch.eye(outputs.shape[1])
        margins = units[outputs.argmax(1), None] - units
        eps = torch.full((len(centers), *[1] * len(network.shape)), network.eps)
        for step in range(BISECTIONS):
            holds = solve(centers, eps, margins)[0].amin(1) >= 0
            eps *= torch.where(holds, 8.0, 1 / 8).view_as(eps) ** (0.5**step)
        return eps

    return search


def jacobians(network: Network, _method: str) -> Peer:
    from auto_LiRPA.jacobian import JacobianOP

    class Jacobian(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.network = network.module

        def forward(self, x: torch.Tensor) -> Any:
            return JacobianOP.apply(self.network(x), x)

    model = bounded(Jacobian(), network, conv_mode="matrix")
    return lambda centers: [
        model.compute_jacobian_bounds(boxes(center[None], network.eps), optimize=False)
        for center in centers
    ]


def nothing(_network: Network, _method: str) -> Peer:
    raise NotImplementedError


PEERS: dict[str, Callable[[Network, str], Peer]] = {
    "eval": evaluation,
    "segment": segments,
    "bounds": bounds,
    "radius": radii,
    "jacobian": jacobians,
    "lipschitz": jacobians,
    "verify": nothing,
}
