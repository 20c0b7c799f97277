"""Writes a PyTorch module as ONNX. Only `compile` of a module imports this."""

import itertools
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch.export.graph_signature import OutputKind

from approxnn._errors import BadInput

try:
    from onnxscript import ir
    from onnxscript import opset18 as op
except ImportError as missing:
    raise ImportError("compiling a Module needs `pip install onnxscript`") from missing

WAY_OUT = "Write that part another way, or export the module yourself and give the file"


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Puts the module in evaluation mode, then gives each part back the attributes that it had."""
    if any(isinstance(part, torch.jit.ScriptModule) for part in module.modules()):
        raise BadInput(
            "torch.export cannot read TorchScript. Give the module that it was made from, or "
            "export it yourself and give the file"
        )
    tables = [t for part in module.modules() for t in (vars(part), part._buffers)]
    copies = [dict(table) for table in tables]
    try:
        module.eval()
        # torch.export keeps `forward` from changing parameters and buffers, but not these.
        for attributes in [vars(part) for part in module.modules()]:
            for name, value in attributes.items():
                if isinstance(value, torch.Tensor):
                    attributes[name] = value.detach().clone()
                elif type(value) is list:
                    attributes[name] = value.copy()
        yield
    finally:
        for table, copy in zip(tables, copies, strict=True):
            table.clear()
            table.update(copy)


def export(module: Any, inputs: tuple[Any, ...], path: Path) -> list[str]:
    """Returns the names of the outputs.

    torch.export runs the module on tensors that have no values, so none can escape into Python
    and come back as a constant.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # About PyTorch's use of itself.
            # Inputs that are one tensor would become one input.
            traced = torch.export.export(module, tuple(x.clone() for x in inputs), strict=False)
            # The optimiser would fold BatchNorm into rounded weights, which are another network.
            program = torch.onnx.export(
                traced,
                dynamo=True,
                optimize=False,
                verbose=False,
                custom_translation_table=_TRANSLATIONS,
            )
    except Exception as failure:
        reason = str(failure.__cause__ or failure).strip().partition("\n")[0]
        raise BadInput(
            f"PyTorch cannot export the module: {reason}\n"
            "One cause is code that reads a tensor's value in Python, as `if x.sum() > 0`, "
            f"`.data` and `.numpy()` do. {WAY_OUT}"
        ) from failure
    for result in program.exported_program.graph_signature.output_specs:
        if result.kind not in (OutputKind.USER_OUTPUT, OutputKind.USER_INPUT_MUTATION):
            raise BadInput(
                f"each call of the module changes its own {result.target}, so it is not a function "
                f"of its input. {WAY_OUT}"
            )
    for node in program.model.graph:
        node.metadata_props.clear()  # Paths and line numbers would change the model's hash.
    program.save(path)
    return [value.name for value in program.model.graph.outputs]


# The exporter's own translations of these are missing, or use operators that approx-opt refuses.


def _split_with_sizes(x: Any, sizes: Sequence[int], dim: int = 0) -> list[Any]:
    ends = itertools.accumulate(sizes, initial=0)
    return [op.Slice(x, [start], [end], [dim]) for start, end in itertools.pairwise(ends)]


def _split(x: Any, size: int, dim: int = 0) -> list[Any]:
    return _split_with_sizes(x, [size] * -(-x.shape[dim] // size), dim)


def _select_scatter(x: Any, entry: Any, dim: int, index: int) -> Any:
    before, _, after = _split_with_sizes(x, [index % x.shape[dim], 1, x.shape[dim]], dim)
    return op.Concat(before, op.Unsqueeze(entry, [dim]), after, axis=dim)


def _rrelu(
    x: Any, noise: Any, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False
) -> list[Any]:
    if training:
        raise BadInput("rrelu is random in training mode")
    return [op.LeakyRelu(x, alpha=(lower + upper) / 2), noise]


def _scalar_tensor(
    value: Any, dtype: int = 1, layout: str = "", device: str = "", pin_memory: bool = False
) -> Any:
    """The exporter's own rounds a float64 module's numbers to float32."""
    if isinstance(value, float) and dtype == ir.DataType.DOUBLE:
        return op.Constant(value=ir.tensor(value, ir.DataType.DOUBLE))
    return op.Cast(value, to=ir.DataType.FLOAT if dtype == -1 else dtype)


_TRANSLATIONS = {
    torch.ops.aten.rrelu_with_noise_functional.default: _rrelu,
    torch.ops.aten.scalar_tensor.default: _scalar_tensor,
    torch.ops.aten.select_scatter.default: _select_scatter,
    torch.ops.aten.split.Tensor: _split,
    torch.ops.aten.unsafe_split.Tensor: _split,
    torch.ops.aten.split_with_sizes.default: _split_with_sizes,
}
