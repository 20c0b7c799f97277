"""Threads that share one query give the answer that a single thread gives."""

from functions import RELU
from generate import Builder
from network import Shape, flat
from product import Unsound


def case(product, rng):
    """The network is just large enough for a query to be shared."""
    builder = Builder(rng, "plain", [RELU])
    value = builder.begin(Shape(12, 12, 3))
    for _ in range(4):
        value = builder.activate(builder.convolve(value, 32))
    network = builder.end(builder.dense(builder.convolve(value, 2, 2), flat(100)))
    verifier = product.compile(network, "--analyses=bounds,jacobian")
    center = product.table("center", [[rng.gauss(0, 1) for _ in range(network.inputs)]])
    bounds = ["bounds", "--precision", "f64", "--method"]
    commands = [
        [*bounds, "zonotope"],
        [*bounds, "crown-ibp"],
        [*bounds, "crown"],
        [*bounds, "crown", "--label", 0],
        [*bounds, "alpha-crown", "--steps", 2, "--label", 0],
        ["jacobian", "--method", "linear", "--objective", product.table("row", [[1, -1] * 50])],
    ]
    for command in commands:
        words = [*command, "--center", center, "--eps", 1e-4]
        for memory, threads in [("2G", 2), ("2G", 5), ("64M", 7)]:
            alone = verifier.ask(1, *words, "--memory", memory, "--threads", 1)
            shared = verifier.ask(1, *words, "--memory", memory, "--threads", threads)
            if shared != alone:
                raise Unsound(f"{verifier.command} gives {shared}, and one thread {alone}")
    return f"{len(commands)} commands"
