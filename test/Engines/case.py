"""One small random model, and the means for a generator to draw it."""

import random
import re
from functools import cache
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = range(7, 30)
#: onnxruntime rejects the later ones.
NEWEST_OPSET_RUN = 26
ML = "ai.onnx.ml"
#: An input that is also an output, so that a model of constants or of empty results is accepted.
SPARE = "spare"

#: How often a case's tensors take each type, if the operator allows it.
TYPES = {
    "float": (np.float32, 12),
    "double": (np.float64, 2),
    "int64": (np.int64, 2),
    "int32": (np.int32, 1),
}


@cache
def supported_operators():
    """The manual's table: for each operator, which of its inputs may be variables."""
    page = (Path(__file__).parents[2] / "docs/operators.md").read_text()
    return dict(re.findall(r"^\| ([\w.]+) \| (any|the first|none) \|", page, re.MULTILINE))


@cache
def schema_of(op, opset):
    """None if the opset has no such operator."""
    domain, _, name = op.rpartition(".")
    version = 1 if domain else opset
    if not onnx.defs.has(name, version, domain):
        return None
    schema = onnx.defs.get_schema(name, version, domain)
    # onnxruntime still runs the first form of GroupNormalization.
    return None if schema.deprecated and name != "GroupNormalization" else schema


def declare(name, array):
    element = helper.np_dtype_to_tensor_dtype(array.dtype)
    return helper.make_tensor_value_info(name, element, array.shape)


def make_model(nodes, inputs, constants, outputs, opset):
    graph = helper.make_graph(
        nodes,
        "case",
        [declare(*entry) for entry in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(ML, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


class Case(random.Random):
    """A generator adds nodes to it. The outputs of the last are those of the model."""

    def __init__(self, op, opset, seed):
        super().__init__(seed)
        self.op, self.opset = op, opset
        self.numbers = np.random.default_rng(self.getrandbits(64))
        self.nodes, self.outputs, self.constants = [], [], {}
        self.variables = {SPARE: np.ones(1, np.float32)}
        #: Parts of the messages with which the importer may refuse this case.
        self.limits = []
        #: The attributes and inputs that the nodes of `op` were given.
        self.drawn = set()
        #: Whether onnxruntime writes outside its memory, which would spoil later cases.
        self.corrupts_onnxruntime = False
        self.takes_variables = self.chance(0.75)
        self.type = self._draw_type()

    def _draw_type(self):
        schema = schema_of(self.op, self.opset)
        allowed = (schema.inputs or schema.outputs)[0].types
        types = [entry for name, entry in TYPES.items() if f"tensor({name})" in allowed]
        return self.choices(*zip(*types, strict=True))[0] if types else np.float32

    @property
    def is_float(self):
        return np.issubdtype(self.type, np.floating)

    def chance(self, probability):
        return self.random() < probability

    def maybe(self, value, probability=0.6):
        """An attribute or an input that is None is left out."""
        return value if self.chance(probability) else None

    def flag(self):
        return self.choice([None, 0, 1, 1])

    def real(self, low, high):
        return self.maybe(self.uniform(low, high))

    def integers(self, count, low, high):
        return [self.randint(low, high) for _ in range(count)]

    def shape(self, least_rank=0, most_rank=4, longest=4):
        return self.integers(self.randint(least_rank, most_rank), 1, longest)

    def narrowed(self, shape):
        """A shape that broadcasts to this one."""
        kept = shape[self.choice([0, self.randint(0, len(shape))]) :]
        return [1 if self.chance(0.3) else size for size in kept]

    def signed(self, position, size):
        """Sometimes counts from the end."""
        return position - size if self.chance(0.4) else position

    def axis(self, rank):
        return self.axes(rank, 1)[0]

    def axes(self, rank, count=None):
        """The text allows negative ones from opset 11 on."""
        axes = self.sample(range(rank), self.randint(1, rank) if count is None else count)
        return [self.signed(axis, rank) for axis in axes] if self.opset >= 11 else axes

    def tensor(self, shape, low=-3.0, high=3.0):
        """Of the case's type. Integers are three times as large."""
        values = self.numbers.uniform(low, high, shape)
        return np.asarray(values if self.is_float else np.ceil(3 * values), self.type)

    def nonzero(self, shape):
        return np.asarray(self.tensor(shape, 0.3) * self.numbers.choice([-1, 1], shape), self.type)

    def booleans(self, shape):
        return np.asarray(self.numbers.random(shape) < 0.5)

    def truths(self, shape):
        """Booleans that may depend on the input."""
        if not self.takes_variables or self.chance(0.4):
            return self.booleans(shape)
        x = self.variable(np.asarray(self.numbers.integers(-1, 2, shape), np.float32))
        return self.add(self.choice(["Greater", "Less"]), x, self.constant(np.float32(0)))

    def limit(self, applies, message):
        """Lets the importer refuse the case with a message that holds these words."""
        if applies:
            self.limits.append(message)

    def constant(self, array):
        return self._store(self.constants, array)

    def variable(self, array):
        return self._store(self.variables, array)

    def _store(self, tensors, array):
        name = f"t{len(self.constants) + len(self.variables)}"
        tensors[name] = np.asarray(array)
        return name

    def _operand(self, op, index, value):
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value, np.int64 if isinstance(value, list | int) else None)
        allowed = supported_operators()[op]
        varies = self.chance(0.6) if allowed == "any" else allowed == "the first" and index == 0
        can_vary = self.takes_variables and array.dtype.kind == "f" and array.size > 0
        if varies and can_vary and np.isfinite(array).all():
            return self.variable(array)
        return self.constant(array)

    def add(self, op, *operands, results=1, **named):
        """Adds a node, and returns the name of its first output.

        An operand is an array, a list of integers or the name of a value. A named one becomes an
        attribute or an input, as the opset has it, and is dropped if the opset has neither.
        """
        schema = schema_of(op, self.opset)
        formal = [each.name for each in schema.inputs]
        named = {name: value for name, value in named.items() if value is not None}
        operands = [*operands, *(named.get(name) for name in formal[len(operands) :])]
        while operands and operands[-1] is None:
            operands.pop()
        inputs = [self._operand(op, index, value) for index, value in enumerate(operands)]
        self.outputs = [f"y{len(self.nodes)}_{index}" for index in range(results)]
        node = helper.make_node(schema.name, inputs, self.outputs, domain=schema.domain)
        for name, attribute in schema.attributes.items():
            if name in named:
                value = named[name]
                value = value.tolist() if isinstance(value, np.ndarray) else value
                kind = int(attribute.type)
                node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        self.nodes.append(node)
        if op == self.op:
            self.drawn.update(each.name for each in node.attribute)
            self.drawn.update(name for name, given in zip(formal, inputs, strict=False) if given)
        return self.outputs[0]

    def node(self, *operands, **named):
        """As `add`, for the operator under test."""
        return self.add(self.op, *operands, **named)

    def redraw_data(self):
        """Gives the first node's first input new values."""
        name = self.nodes[0].input[0]
        tensors = self.variables if name in self.variables else self.constants
        tensors[name] = self.tensor(tensors[name].shape).astype(tensors[name].dtype)

    def model(self):
        outputs = [*self.outputs, SPARE]
        return make_model(self.nodes, self.variables, self.constants, outputs, self.opset)

    def __str__(self):
        lines = [onnx.printer.to_text(node).strip() for node in self.nodes]
        for role, tensors in ("variable", self.variables), ("constant", self.constants):
            for name, array in tensors.items():
                if name != SPARE:
                    values = array.tolist() if array.size <= 10 else "..."
                    lines.append(f"{role} {name}: {array.dtype}{list(array.shape)} = {values}")
        return "\n".join(lines)
