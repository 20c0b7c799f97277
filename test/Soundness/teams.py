"""Threads that share one query give the answer that a single thread gives."""

from functions import RELU
from generate import Builder
from network import Linear, Network, Shape, Term, flat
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


def flags_case(product, rng):
    """One site of a large layer rounds 1 + 2^-60. Whichever thread has it, that is no exact tie."""
    shape = Shape(16, 16, 128)
    ones = [[1.0] * shape.channels]
    odd = [[1.0, 2.0**-60] + [0.0] * (shape.channels - 2)]
    network = Network(1)
    spread = [(site, 0, int(site == 200)) for site in range(shape.sites)]
    network.add(Linear(shape, [Term(0, spread, [ones, odd])]))
    network.activate(RELU)
    network.add(
        Linear(
            shape,
            [Term(2, [(site, site, 0) for site in range(shape.sites)], [ones * shape.channels])],
        )
    )
    network.activate(RELU)
    network.add(
        Linear(
            flat(1),
            [Term(4, [(0, site, 0) for site in range(shape.sites)], [[[1.0]] * shape.channels])],
        )
    )
    verifier = product.compile(network, "--analyses=verify")
    rounded = (shape.sites - 1) * shape.channels**2 + shape.channels
    lines = ["(declare-const X_0 Real) (declare-const Y_0 Real)", "(assert (= X_0 1))"]
    for relation, false in (("<=", "sat"), (">", "unsat")):
        file = product.write(
            "tie.vnnlib", "\n".join([*lines, f"(assert ({relation} Y_0 {rounded}))"])
        )
        for _ in range(5):
            (record,) = verifier.ask(1, "verify", file, "--threads", 4)
            if record["verdict"] == false:
                raise Unsound(f"{verifier.command} gives {record}")
    return "no verdict"
