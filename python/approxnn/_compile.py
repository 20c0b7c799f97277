"""Runs approx-opt, which this package installs."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from approxnn import _cache
from approxnn._errors import BadInput, MachineFailure
from approxnn._verifier import Verifier

_COMPILER = Path(__file__).parent / "bin" / "approx-opt"


def compile(
    *models: Any,
    example: Any = None,
    analyses: Sequence[str] | None = None,
    cpu: str | None = None,
    input_shape: Sequence[int] | None = None,
    output: str | None = None,
    cache: bool = True,
) -> Verifier:
    """Compiles models, chained output to input, or finds them in the cache.

    Each model is a path, an `onnx.ModelProto` or a `torch.nn.Module`. A module is exported as it
    is now, in evaluation mode, and needs an `example`: one query's input with its batch axis, or
    a tuple of them. The other arguments are approx-opt's options.
    """
    if not models:
        raise BadInput("give at least one model")
    options = [] if cpu is None else [f"--cpu={cpu}"]
    if analyses is not None:
        options.append(
            f"--analyses={analyses if isinstance(analyses, str) else ','.join(analyses)}"
        )
    with tempfile.TemporaryDirectory() as scratch:
        arguments = _as_files(models, example, Path(scratch))
        if input_shape is not None:
            arguments.append(f"--input-shape={','.join(map(str, input_shape))}")
        if output is not None:
            arguments.append(f"--output={output}")
        # The imported network has the weights, even those that the model keeps in other files.
        network = _run(scratch, *arguments, "--emit=mlir", "--stage=import")
        compiler = _COMPILER.stat()
        setting = (options, cpu or _processor(), compiler.st_size, compiler.st_mtime_ns)
        key = hashlib.sha256(repr(setting).encode() + network).hexdigest()
        image = _cache.recall(key) if cache else None
        if image is None:
            # From the network that was hashed, since the model's files may change meanwhile.
            Path(scratch, "network.mlir").write_bytes(network)
            image = _run(scratch, "network.mlir", *options, "--emit=module", "-o", "-")
            if cache:
                _cache.remember(key, image)
    return Verifier(image)


def _as_files(models: Sequence[Any], example: Any, scratch: Path) -> list[str]:
    """Names in `scratch` are relative to it, so that they do not change the cache's key."""
    files = []
    for index, model in enumerate(models):
        name = f"model{index}.onnx"
        if isinstance(model, str | os.PathLike):
            name = os.path.abspath(model)
        elif hasattr(model, "SerializeToString"):
            (scratch / name).write_bytes(model.SerializeToString())
        elif hasattr(model, "state_dict"):
            example = _export(model, example, scratch / name, index + 1 < len(models))
        else:
            raise TypeError(f"a {type(model).__name__} is not a path, a ModelProto or a Module")
        example = example if hasattr(model, "state_dict") else None
        files.append(name)
    return files


def _export(module: Any, example: Any, path: Path, is_followed: bool) -> Any:
    """Returns an example for the next model."""
    import torch

    if example is None:
        raise BadInput("example: a Module needs one, and can follow only other Modules")
    inputs = tuple(map(torch.as_tensor, example if isinstance(example, tuple) else (example,)))
    modes = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        with warnings.catch_warnings(record=True) as doubts:
            warnings.simplefilter("always", torch.jit.TracerWarning)
            # Folding would round the weights, and a proof would be about another network.
            torch.onnx.export(module, inputs, str(path), dynamo=False, do_constant_folding=False)
        if any(issubclass(doubt.category, torch.jit.TracerWarning) for doubt in doubts):
            _check_has_one_path(module, inputs)
        with torch.no_grad():
            return module(*inputs) if is_followed else None
    finally:
        for part, was_training in modes:
            part.training = was_training


def _check_has_one_path(module: Any, inputs: tuple[Any, ...]) -> None:
    """Tracing warns alike of tests on shapes and on values. torch.export fails only on values."""
    import torch

    try:
        torch.export.export(module, inputs)
    except Exception as failure:
        raise BadInput(
            "the module reads a tensor's value in Python, as `if x.sum() > 0` does, so a trace "
            "would hold only what it does for this example. Write that with tensor operations, "
            "or export the module yourself and give the file"
        ) from failure


def _processor() -> list[str]:
    """Machines that share a home folder may differ in this."""
    return re.findall(r"(?m)^(?:flags|Features).*", Path("/proc/cpuinfo").read_text())[:1]


def _run(folder: str, *arguments: str) -> bytes:
    done = subprocess.run([_COMPILER, *arguments], cwd=folder, capture_output=True)
    if done.returncode == 0:
        return done.stdout
    message = done.stderr.decode(errors="replace").strip()
    failure = BadInput if done.returncode == 2 else MachineFailure
    raise failure(message or f"approx-opt ended with status {done.returncode}")


def main() -> NoReturn:
    """The command `approx-opt`."""
    os.execv(_COMPILER, [str(_COMPILER), *sys.argv[1:]])
