"""Branches, loops and recurrent layers."""

import numpy as np
from onnx import helper

from .constants import code_of
from .registry import generates


def value(case, shape):
    x = case.tensor(shape)
    return case.variable(x) if case.takes_variables else case.constant(x)


def port(name, kind, shape):
    return helper.make_tensor_value_info(name, code_of(kind), shape)


@generates("If")
def branch(case):
    shape = case.shape()
    name = value(case, shape)

    def body(op):
        nodes = [helper.make_node(op, [name], [op])]
        return helper.make_graph(nodes, op, [], [port(op, case.type, shape)])

    case.node(case.booleans(case.shape(0, 1, 1)), then_branch=body("Neg"), else_branch=body("Abs"))


def step(case, shape, added, inputs, outputs, nodes):
    """A body that adds a value to the negative of its state, and also gives that sum's size."""
    nodes += [
        helper.make_node("Sub", [added, "state"], ["next"]),
        helper.make_node("Abs", ["next"], ["item"]),
    ]
    results = [port(name, case.type, shape) for name in ("next", "item")]
    return helper.make_graph(nodes, "step", inputs, outputs + results)


@generates("Loop", weight=2)
def loop(case):
    case.type, shape = np.float32, case.shape(1, 1)
    inputs = [port("i", np.int64, []), port("go", np.bool_, []), port("state", case.type, shape)]
    last = case.constant(np.int64(case.randint(0, 5)))
    test = [helper.make_node("Less", ["i", last], ["again"])]
    body = step(case, shape, value(case, shape), inputs, [port("again", np.bool_, [])], test)
    steps, start = np.int64(case.randint(1, 4)), value(case, shape)
    case.node(case.maybe(steps, 0.8), np.asarray(True), start, body=body, results=2)


@generates("Scan", weight=2)
def scan(case):
    case.type, shape = np.float32, case.shape(1, 2)
    case.limit(case.opset < 9, "opset 8")
    inputs = [port(name, case.type, shape) for name in ("state", "added")]
    axis = case.maybe(case.axis(len(shape) + 1))
    sequence = np.insert(shape, (axis or 0) % (len(shape) + 1), case.randint(1, 4))
    case.node(
        *[None] * (case.opset < 9),
        value(case, shape),
        value(case, sequence),
        body=step(case, shape, "added", inputs, [], []),
        num_scan_inputs=1,
        scan_input_axes=None if axis is None else [axis],
        scan_input_directions=case.maybe([case.randint(0, 1)]),
        scan_output_axes=case.maybe([case.axis(len(shape) + 1)]),
        scan_output_directions=case.maybe([case.randint(0, 1)]),
        results=2,
    )


#: The number of gates, and of activations.
CELLS = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}


@generates("GRU LSTM RNN", weight=3)
def recurrent(case):
    case.type = np.float32
    gates, functions = CELLS[case.op]
    steps, batch, inputs, hidden = case.integers(4, 1, 3)
    direction = case.choice([None, "forward", "reverse", "bidirectional"])
    ways = 2 if direction == "bidirectional" else 1
    layout = case.choice([None, 0, 0, 1]) if case.opset >= 14 else None

    def small(*shape):
        return case.tensor(shape, -1, 1)

    def state():
        return case.maybe(small(batch, ways, hidden) if layout else small(ways, batch, hidden))

    lengths = case.maybe(np.full(batch, steps - case.chance(0.1), np.int32), 0.3)
    clip, couples = case.maybe(0.5, 0.06), case.maybe(int(case.chance(0.2)), 0.3)
    case.limit(lengths is not None and lengths[0] < steps, "sequence_lens differ")
    case.limit(clip, 'attribute "clip"')
    case.limit(couples, "couples its input")
    case.node(
        small(batch, steps, inputs) if layout else small(steps, batch, inputs),
        small(ways, gates * hidden, inputs),
        small(ways, gates * hidden, hidden),
        B=case.maybe(small(ways, 2 * gates * hidden)),
        sequence_lens=lengths,
        initial_h=state(),
        initial_c=state(),
        P=case.maybe(small(ways, 3 * hidden)),
        activations=case.maybe(case.choices(["Relu", "Sigmoid", "Tanh"], k=ways * functions), 0.4),
        activation_alpha=case.maybe([0.3], 0.1),
        activation_beta=case.maybe([0.3], 0.1),
        clip=clip,
        direction=direction,
        hidden_size=hidden,
        input_forget=couples,
        layout=layout,
        linear_before_reset=case.flag(),
        results=3 if case.op == "LSTM" else 2,
    )
