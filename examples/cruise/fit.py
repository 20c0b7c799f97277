"""Fits controller.onnx to a rule for keeping a distance. Needs PyTorch and onnx."""

from pathlib import Path

import torch

torch.manual_seed(0)
# The gap in units of 100 m, the car's own speed in 40 m/s, and the closing speed in 10 m/s.
states = torch.rand(4096, 3) * torch.tensor([1.0, 1.0, 2.0]) - torch.tensor([0.0, 0.0, 1.0])
gap, speed, closing = (states * torch.tensor([100.0, 40.0, 10.0])).T
spare = gap - (5 + 1.5 * speed + 2 * closing)
actions = (spare > -8).long() + (spare > 8).long()  # Brake, hold, accelerate.

network = torch.nn.Sequential(
    torch.nn.Linear(3, 16),
    torch.nn.ReLU(),
    torch.nn.Linear(16, 16),
    torch.nn.ReLU(),
    torch.nn.Linear(16, 3),
)
optimiser = torch.optim.Adam(network.parameters(), 0.01)
for _ in range(600):
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(network(states), actions).backward()
    optimiser.step()
print(f"agrees with the rule on {(network(states).argmax(1) == actions).float().mean():.1%}")
torch.onnx.export(
    network,
    (states[:1],),
    Path(__file__).with_name("controller.onnx"),
    input_names=["state"],
    output_names=["scores"],
    dynamo=False,
)
