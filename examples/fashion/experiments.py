"""Repeat the experiments of the ApproxLine paper on Fashion-MNIST, and plot them."""

import argparse
import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import train
from matplotlib import pyplot
from torch import Tensor, nn
from torch.nn import functional

#: These follow from the class. Two more, "bright" and "large", follow from the pixels.
CLASS_ATTRIBUTES = {
    "footwear": ["Sandal", "Sneaker", "Ankle boot"],
    "top": ["T-shirt/top", "Pullover", "Coat", "Shirt"],
    "long sleeves": ["Pullover", "Coat"],
    "trouser": ["Trouser"],
    "dress": ["Dress"],
    "bag": ["Bag"],
    "boot": ["Ankle boot"],
}
ATTRIBUTES = [*CLASS_ATTRIBUTES, "bright", "large"]

#: Latent size, and the last layers of the decoder.
GENERATORS: dict[str, tuple[int, list[nn.Module]]] = {
    "vae32": (32, []),
    "vae4": (4, []),
    "vae32-sigmoid": (32, [nn.Sigmoid()]),
}
METHODS = ["box", "zonotope", "sampling", "approxline", "exact"]

Record = dict[str, Any]


def attributes_of(images: Tensor, labels: Tensor) -> Tensor:
    """Return [images, attributes] of 0 and 1. Mirroring an image changes none of them."""
    columns = [
        torch.isin(labels, torch.tensor([train.CLASSES.index(name) for name in names]))
        for names in CLASS_ATTRIBUTES.values()
    ]
    area = (images > 0.05).sum((1, 2, 3))
    return torch.stack([*columns, images.sum((1, 2, 3)) > 0.6 * area, area > 380], 1).float()


def train_networks(folder: Path, images: Tensor, attributes: Tensor) -> None:
    images = torch.cat([images[::2], images[1::2].flip(-1)])
    attributes = torch.cat([attributes[::2], attributes[1::2]])
    for name, (size, ending) in GENERATORS.items():
        encoder, decoder = train.train_autoencoder(images, size, *ending)
        train.export(encoder, images[:1], folder / f"{name}-encoder.onnx", "image", "latent")
        train.export(decoder, encoder(images[:1]), folder / f"{name}.onnx", "latent", "image")
    head = [nn.Linear(32 * 7 * 7, 48), nn.ReLU(), nn.Linear(48, len(ATTRIBUTES))]
    detector = train.image_reader(*head)

    def loss(batch: Tensor) -> Tensor:
        return functional.mse_loss(detector(images[batch]), attributes[batch])

    train.fit(detector, loss, len(images))
    train.export(detector, images[:1], folder / "detector.onnx", "image", "attributes")


@dataclass
class Laboratory:
    """Compiles the networks in `folder`, and asks their verifiers."""

    folder: Path
    compiler: Path
    device: str

    def compile(self, name: str, analysis: str, *models: str) -> None:
        files = [self.folder / f"{model}.onnx" for model in models]
        options = [f"--analyses={analysis}", "-o", str(self.folder / name)]
        subprocess.run([self.compiler, *files, *options], check=True)

    def ask(self, verifier: str, *words: str) -> list[Record]:
        command = [f"./{verifier}", *words, "--device", self.device, "--json"]
        lines = subprocess.check_output(command, cwd=self.folder).splitlines()
        return [record for record in map(json.loads, lines) if "query" in record]

    def save(self, name: str, array: Tensor) -> str:
        np.save(self.folder / f"{name}.npy", array.numpy())
        return f"{name}.npy"

    def encode(self, generator: str, images: Tensor) -> Tensor:
        records = self.ask(f"{generator}-encoder", "eval", "--input", self.save("images", images))
        return torch.tensor([record["output"] for record in records], dtype=torch.float64)

    def consistency(
        self, generator: str, ends: list[Tensor], attributes: Tensor, *options: str
    ) -> list[Record]:
        segments = ["--segments", self.save("segments", torch.stack(ends, 1))]
        event = ["--attributes", self.save("attributes", attributes), "--names", "names.txt"]
        return self.ask(generator, "segment", *segments, *event, *options)


def mean(records: list[Record], field: str) -> float:
    return float(np.mean([record[field] for record in records]))


def draw(path: Path, names: list[str], panels: dict[str, list[float]], scale: str) -> None:
    """Print a table, and plot each of its columns."""
    print(f"\n{path.stem:16}" + "".join(f"{title:>28}" for title in panels))
    for name, *values in zip(names, *panels.values(), strict=True):
        print(f"{name:16}" + "".join(f"{value:28.4g}" for value in values))
    figure, row = pyplot.subplots(1, len(panels), figsize=(9, 3), sharey=True, layout="constrained")
    for axes, (title, values) in zip(row, panels.items(), strict=True):
        axes.barh(names, values)
        axes.set(title=title, xscale=scale)
    figure.savefig(path)


def compare_methods(lab: Laboratory, images: Tensor, attributes: Tensor, count: int) -> None:
    """Section 6.2: width and time, between images whose attributes match."""
    matches = (attributes[:count, None] == attributes[None, count:]).all(2)
    partners = count + matches.int().argmax(1)
    ends = [lab.encode("vae32", side) for side in (images[:count], images[partners])]
    widths, seconds = [], []
    for method in METHODS:
        # At the paper's 0.002, sampling would take minutes for each pair.
        width = ["--width", "0.02"] if method == "sampling" else []
        began = time.perf_counter()
        options = ["--method", method, *width]
        records = lab.consistency("vae32", ends, attributes[:count], *options)
        seconds.append((time.perf_counter() - began) / count)
        widths.append(mean(records, "mean_upper") - mean(records, "mean_lower"))
    panels = {"mean width": widths, "seconds a pair": seconds}
    draw(lab.folder / "methods.png", METHODS, panels, "log")


def compare_generators(lab: Laboratory, images: Tensor, attributes: Tensor) -> None:
    """Section 6.3: from each image to its mirror image."""
    lower, proved = [], []
    for name in GENERATORS:
        ends = [lab.encode(name, side) for side in (images, images.flip(-1))]
        records = lab.consistency(name, ends, attributes, "--report", f"mirror-{name}.html")
        lower.append(mean(records, "mean_lower"))
        proved.append(float(np.mean([record["event_holds"].count(True) for record in records])))
    panels = {"consistency, at least": lower, "attributes proved for all t": proved}
    draw(lab.folder / "mirror.png", list(GENERATORS), panels, "linear")


def check_independence(lab: Laboratory, images: Tensor, attributes: Tensor, count: int) -> None:
    """Section 6.3: twice the vector of "bright" is added to the encodings of dark items."""
    latents = lab.encode("vae32", images)
    has = attributes[:, ATTRIBUTES.index("bright")] == 1
    vector = latents[has].mean(0) - latents[~has].mean(0)
    starts, kept = latents[~has][:count], attributes[~has][:count]
    ends = [starts, starts + 2 * vector]
    records = lab.consistency("vae32", ends, kept, "--report", "independence.html")
    proved = [[holds is True for holds in record["event_holds"]] for record in records]
    panels = {
        "consistency, at least": np.mean([record["lower"] for record in records], 0).tolist(),
        "share proved for all t": np.mean(proved, 0).tolist(),
    }
    draw(lab.folder / "independence.png", ATTRIBUTES, panels, "linear")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    train.add_data_option(parser)
    parser.add_argument("--output", type=Path, default="build/experiments")
    parser.add_argument("--compiler", type=Path, default="build/bin/approx-opt")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--images", type=int, default=10000, help="how many to train on")
    parser.add_argument("--pairs", type=int, default=10, help="segments in each experiment")
    arguments = parser.parse_args()
    if not (1 <= arguments.pairs <= 500 and arguments.images >= 1000):
        parser.error("give from 1 to 500 --pairs, and at least 1000 --images")
    lab = Laboratory(arguments.output, arguments.compiler, arguments.device)
    lab.folder.mkdir(parents=True, exist_ok=True)
    (lab.folder / "names.txt").write_text("\n".join(ATTRIBUTES) + "\n", encoding="utf-8")

    if not (lab.folder / "detector.onnx").exists():
        torch.manual_seed(0)
        torch.set_num_threads(1)
        images, labels = (x[: arguments.images] for x in train.read_split(arguments.data, "train"))
        train_networks(lab.folder, images, attributes_of(images, labels))
    for name in GENERATORS:
        lab.compile(f"{name}-encoder", "eval", f"{name}-encoder")
        lab.compile(name, "segment", name, "detector")

    images, labels = (x[:2000] for x in train.read_split(arguments.data, "t10k"))
    attributes, count = attributes_of(images, labels), arguments.pairs
    compare_methods(lab, images, attributes, count)
    compare_generators(lab, images[:count], attributes[:count])
    check_independence(lab, images, attributes, count)
    print(f"\nThe plots and reports are in {lab.folder}")


if __name__ == "__main__":
    main()
