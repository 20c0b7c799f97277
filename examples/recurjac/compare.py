"""Train dense Fashion-MNIST classifiers, and redraw the RecurJac talk's comparisons on them."""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import torch
from matplotlib.axes import Axes
from torch import Tensor, nn
from torch.nn import functional

sys.path.append(str(Path(__file__).parents[1] / "fashion"))

from train import add_data_option, export, fit, read_split

TRAINING_IMAGES = 20_000
ATTACK_EPS = 0.1
ATTACK_STEPS = 3
DERIVATIVE_METHODS = ["fast-lip", "recurjac", "recurjac-f0", "recurjac-f1", "linear"]
TARGETS = ["runner-up", "random", "least-likely"]
NORMS = {"1": "l1", "2": "l2", "inf": "l-infinity"}


@dataclass(frozen=True)
class Design:
    layers: int
    leaky: bool = False
    defended: bool = False

    def __str__(self) -> str:
        return f"{'leaky' if self.leaky else 'relu'}-{self.layers}{'-defended' * self.defended}"

    def build(self) -> nn.Sequential:
        width, model = 50 if self.leaky else 100, nn.Sequential()
        for inputs in [784] + [width] * (self.layers - 2):
            model.extend([nn.Linear(inputs, width), nn.LeakyReLU(0.3) if self.leaky else nn.ReLU()])
        return model.append(nn.Linear(width, 10))


def attacked(model: nn.Module, images: Tensor, labels: Tensor) -> Tensor:
    """Projected gradient ascent on the loss."""
    shift = torch.empty_like(images).uniform_(-ATTACK_EPS, ATTACK_EPS)
    for _ in range(ATTACK_STEPS):
        loss = functional.cross_entropy(model(images + shift.requires_grad_()), labels)
        step = torch.autograd.grad(loss, shift)[0].sign() * ATTACK_EPS / 2
        shift = (shift.detach() + step).clamp(-ATTACK_EPS, ATTACK_EPS)
    return (images + shift).clamp(0, 1)


def train(design: Design, data: Path) -> nn.Sequential:
    torch.manual_seed(0)
    images, labels = read_split(data, "train")
    model = design.build()

    def loss(batch: Tensor) -> Tensor:
        inputs = images[batch].flatten(1)
        inputs = attacked(model, inputs, labels[batch]) if design.defended else inputs
        return functional.cross_entropy(model(inputs), labels[batch])

    fit(model, loss, TRAINING_IMAGES)
    return model


class Laboratory:
    """Trains and compiles each design when it is first asked about."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.folder: Path = arguments.output
        self.compiler: Path = arguments.compiler
        self.data: Path = arguments.data
        self.folder.mkdir(parents=True, exist_ok=True)
        images, self.labels = read_split(self.data, "t10k")
        self.images = images.flatten(1)
        self.first, self.centers = self.folder / "first.npy", self.folder / "centers.npy"
        np.save(self.first, self.images[:1].numpy())
        np.save(self.centers, self.images[: arguments.images].numpy())
        self.prepared = cache(self.prepare)

    def prepare(self, design: Design) -> tuple[nn.Sequential, Path]:
        model, verifier = train(design, self.data), self.folder.resolve() / str(design)
        accuracy = (model(self.images).argmax(1) == self.labels).float().mean()
        print(f"{design}: {accuracy:.1%} of the test images are right", file=sys.stderr)
        source = verifier.with_suffix(".onnx")
        export(model, self.images[:1], source, "image", "scores")
        subprocess.run([self.compiler, source, "--analyses=radius", "-o", verifier], check=True)
        return model, verifier

    def ask(self, design: Design, *words: object) -> list[dict[str, Any]]:
        """A record for each query, and then one of totals."""
        command = [str(word) for word in (self.prepared(design)[1], *words, "--json")]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    def mean_radius(self, design: Design, *words: object) -> float:
        return float(self.ask(design, "radius", "--center", self.centers, *words)[-1]["mean_lower"])


def draw_constants(lab: Laboratory, plot: Axes, design: Design) -> None:
    """The constant of the margin y[0] - y[1] around one image, and everywhere."""
    radii, table = np.geomspace(1e-3, 1, 10), lab.folder / "radii.npy"
    np.save(table, radii[:, None].repeat(784, axis=1))
    margin = ["--objective", "1,-1" + ",0" * 8]
    for method in DERIVATIVE_METHODS:
        words = ["lipschitz", "--center", lab.first, "--eps", table, *margin, "--method", method]
        records = lab.ask(design, *words)[:-1]
        plot.loglog(radii, [record["upper"] for record in records], label=method)
    plot.loglog(radii, [record["lower"] for record in records], "k.", label="attained at a point")
    *hidden, last = [layer.weight for layer in lab.prepared(design)[0][::2]]
    naive = np.prod([float(w.abs().sum(1).max()) for w in [*hidden, last[:1] - last[1:2]]])
    plot.axhline(float(naive), color="grey", linestyle=":", label="product of norms")
    everywhere = lab.ask(design, "lipschitz", "--global", *margin)[0]["upper"]
    plot.axhline(everywhere, color="grey", linestyle="--", label="--global")
    plot.set(title=f"Lipschitz constant, {design}", xlabel="l-infinity radius")
    plot.legend(fontsize="small")


def draw_radii(lab: Laboratory, plot: Axes, norm: str) -> None:
    depths = [2, 4, 6, 8]
    for method in ["fast-lip", "recurjac", "fast-lin", "crown"]:
        words = ["--norm", norm, "--method", method, "--target", "runner-up"]
        plot.plot(depths, [lab.mean_radius(Design(n), *words) for n in depths], ".-", label=method)
    plot.set(title=f"Certified {NORMS[norm]} radius", xlabel="ReLU layers", xticks=depths)
    plot.legend(fontsize="small")


def draw_stationary(lab: Laboratory, plot: Axes) -> None:
    """With two layers the radius is often infinite, so this takes medians."""
    depths = [2, 4, 6, 8, 10]
    for norm in ("2", "inf"):
        words = ["radius", "--center", lab.centers, "--stationary", "--method", "recurjac"]
        answers = [lab.ask(Design(n, leaky=True), *words, "--norm", norm)[:-1] for n in depths]
        medians = [np.median([record["lower"] for record in records]) for records in answers]
        finite = [median if median < 1e29 else np.nan for median in medians]
        plot.semilogy(depths, finite, ".-", label=NORMS[norm])
    plot.set(title="Median radius with no stationary point", xlabel="Leaky ReLU layers")
    plot.set_xticks(depths)
    plot.legend(fontsize="small")


def print_targets(lab: Laboratory) -> None:
    print(f"| Network | Method | {' | '.join(TARGETS)} |\n|---|---|---|---|---|")
    for design in [Design(n, defended=defended) for n in (3, 4) for defended in (False, True)]:
        for method in ("recurjac", "fast-lip"):
            radii = [lab.mean_radius(design, "--method", method, "--target", t) for t in TARGETS]
            print(f"| {design} | `{method}` | {' | '.join(f'{radius:.4f}' for radius in radii)} |")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add_data_option(parser)
    parser.add_argument("--compiler", type=Path, default="build/bin/approx-opt", help="approx-opt")
    parser.add_argument("--output", type=Path, default="build/recurjac", help="a folder to write")
    parser.add_argument("--images", type=int, default=10, help="test images to find radii for")
    arguments = parser.parse_args()
    if not arguments.compiler.is_file():
        parser.error(f"no file {arguments.compiler}: run tools/build, or give --compiler")
    if arguments.images < 1:
        parser.error("--images must be at least 1")
    return arguments


def main() -> None:
    torch.set_num_threads(1)
    lab = Laboratory(parse_arguments())
    figure, (top, bottom) = plt.subplots(2, 3, figsize=(13, 8), layout="constrained")
    draw_constants(lab, top[0], Design(10, leaky=True))
    draw_constants(lab, top[1], Design(8))
    draw_stationary(lab, top[2])
    for plot, norm in zip(bottom, NORMS, strict=True):
        draw_radii(lab, plot, norm)
    figure.savefig(lab.folder / "comparisons.png", dpi=80)
    print_targets(lab)


if __name__ == "__main__":
    main()
