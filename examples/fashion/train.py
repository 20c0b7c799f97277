"""Train the bundled Fashion-MNIST networks, and write them with their query files."""

import argparse
import gzip
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

CLASSES = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]
IMAGE_SHAPE = (1, 28, 28)
LATENT_SIZE = 16
PIXEL_VARIANCE = 0.05
EPOCHS = 6
BATCH_SIZE = 128


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    """Return the images, scaled to [0, 1], and the labels of "train" or "t10k"."""

    def read(name: str, header_size: int) -> Tensor:
        data = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(data, np.uint8, offset=header_size))

    images = read("images-idx3", header_size=16).reshape(-1, *IMAGE_SHAPE) / 255
    return images, read("labels-idx1", header_size=8).long()


def image_reader(*head: nn.Module) -> nn.Sequential:
    """Reduce an image to 32 * 7 * 7 features, and pass them to `head`."""
    return nn.Sequential(
        nn.Conv2d(1, 16, kernel_size=4, stride=2, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 32, kernel_size=4, stride=2, padding=1),
        nn.ReLU(),
        nn.Flatten(),
        *head,
    )


class ToFeatureMaps(nn.Module):
    """Exports as one Reshape, where nn.Unflatten becomes seventeen nodes."""

    def forward(self, features: Tensor) -> Tensor:
        return features.reshape(-1, 16, 7, 7)


def make_decoder(latent_size: int, *ending: nn.Module) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(latent_size, 64),
        nn.ReLU(),
        nn.Linear(64, 16 * 7 * 7),
        nn.ReLU(),
        ToFeatureMaps(),
        nn.ConvTranspose2d(16, 16, kernel_size=4, stride=2, padding=1),
        nn.ReLU(),
        nn.ConvTranspose2d(16, 1, kernel_size=4, stride=2, padding=1),
        *ending,
    )


def fit(model: nn.Module, loss: Callable[[Tensor], Tensor], image_count: int) -> None:
    """Minimise `loss`, which is given the indices of a batch."""
    batches = [
        batch for _ in range(EPOCHS) for batch in torch.randperm(image_count).split(BATCH_SIZE)
    ]
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=len(batches))
    for batch in batches:
        optimiser.zero_grad()
        loss(batch).backward()
        optimiser.step()
        schedule.step()
    model.eval().requires_grad_(False)


def train_autoencoder(
    images: Tensor, latent_size: int, *ending: nn.Module
) -> tuple[nn.Module, nn.Module]:
    """Return a variational autoencoder's encoder, which gives the mean, and its decoder."""
    features = image_reader()
    to_mean = nn.Linear(32 * 7 * 7, latent_size)
    to_log_variance = nn.Linear(32 * 7 * 7, latent_size)
    decoder = make_decoder(latent_size, *ending)

    def loss(batch: Tensor) -> Tensor:
        originals = images[batch]
        hidden = features(originals)
        mean, log_variance = to_mean(hidden), to_log_variance(hidden)
        latent = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        distortion = (decoder(latent) - originals).square().sum() / PIXEL_VARIANCE
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum()
        return (distortion + divergence) / (2 * len(batch))

    fit(nn.ModuleList([features, to_mean, to_log_variance, decoder]), loss, len(images))
    return nn.Sequential(*features, to_mean).eval(), decoder


def train_classifier(images: Tensor, labels: Tensor) -> nn.Module:
    classifier = image_reader(nn.Linear(32 * 7 * 7, 48), nn.ReLU(), nn.Linear(48, len(CLASSES)))

    def loss(batch: Tensor) -> Tensor:
        return functional.cross_entropy(classifier(images[batch]), labels[batch])

    fit(classifier, loss, len(images))
    return classifier


def export(model: nn.Module, example: Tensor, path: Path, takes: str, gives: str) -> None:
    # The tracing exporter keeps the weights inside the file and records no source paths.
    torch.onnx.export(
        model,
        (example,),
        path,
        input_names=[takes],
        output_names=[gives],
        opset_version=17,
        dynamo=False,
    )


def write_queries(folder: Path, latents: Tensor, labels: Tensor) -> None:
    """Write segments between the first of `latents` in each class; row i starts in class i."""
    pairs = torch.stack([latents[labels == label][:2] for label in range(len(CLASSES))])
    firsts = pairs[:, 0]
    np.save(folder / "same_class.npy", pairs.numpy())
    np.save(folder / "next_class.npy", torch.stack([firsts, firsts.roll(-1, 0)], 1).numpy())
    np.savetxt(folder / "labels.txt", np.arange(len(CLASSES)), fmt="%d")
    (folder / "classes.txt").write_text("\n".join(CLASSES) + "\n", encoding="utf-8")
    for name in ("Sneaker", "Ankle boot"):
        path = folder / f"{name.lower().replace(' ', '_')}.txt"
        np.savetxt(path, firsts[CLASSES.index(name)].numpy()[None], fmt="%.9g")


def data_folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"no folder {text}: install dataset-fashion-mnist")
    return Path(text)


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=data_folder,
        default="/usr/share/datasets/fashion-mnist",
        help="the folder of Fashion-MNIST's four .gz files (default: %(default)s)",
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument(
        "--output",
        type=Path,
        default=Path(__file__).parent,
        help="the folder to write (default: this script's)",
    )
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    folder = arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    train_images, train_labels = read_split(arguments.data, "train")
    images, labels = read_split(arguments.data, "t10k")

    torch.manual_seed(0)
    torch.set_num_threads(1)  # The order of sums, and so the weights, depend on the thread count.
    encoder, decoder = train_autoencoder(train_images, LATENT_SIZE)
    classifier = train_classifier(train_images, train_labels)

    latents = encoder(images)
    decoded = decoder(latents)
    correct = classifier(images).argmax(1) == labels
    correct_decoded = classifier(decoded).argmax(1) == labels
    print(f"Accuracy on test images: {correct.float().mean():.2%}")
    print(f"Accuracy on their reconstructions: {correct_decoded.float().mean():.2%}")
    print(f"Root mean square pixel error: {functional.mse_loss(decoded, images).sqrt():.3f}")

    export(encoder, images[:1], folder / "encoder.onnx", "image", "latent")
    export(decoder, latents[:1], folder / "decoder.onnx", "latent", "image")
    export(classifier, images[:1], folder / "classifier.onnx", "image", "scores")
    # With both ends classified correctly, a segment asks only about what lies between them.
    write_queries(folder, latents[correct_decoded], labels[correct_decoded])


if __name__ == "__main__":
    main()
