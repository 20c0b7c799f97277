"""Runs approx-opt, which this package installs."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NoReturn

from approxnn import _source
from approxnn._arrays import as_floats
from approxnn._errors import BadInput, MachineFailure
from approxnn._verifier import Verifier

_COMPILER = Path(__file__).parent / "bin" / "approx-opt"
#: Among the options once for each of the last models that is subtracted. A release that cannot
#: subtract refuses a pickle with it, where it would ignore a new field and chain the models.
_MINUS = "--minus"
_SUGGESTED_CUT = re.compile(r"\nnote: everything before this node.*\n.*")


def compile(
    *models: Any,
    minus: Any = None,
    example: Any = None,
    analyses: Sequence[str] | None = None,
    cpu: str | None = None,
    input_shape: Sequence[int] | None = None,
    input: str | Sequence[str] = (),
    fix: Mapping[str, Any] | None = None,
    output: str | None = None,
    vnnlib: str | os.PathLike[str] | None = None,
    arithmetic: Literal["real", "deployed"] | None = None,
    cache: bool = True,
) -> Verifier:
    """Compiles models, chained output to input, or finds them in the cache.

    Each model is a path, an `onnx.ModelProto` or a `torch.nn.Module`. A module is exported as it
    is now, in evaluation mode, and needs an `example`: one query's input with its batch axis, or
    a tuple of them. It is refused unless its export computes the same at seeded points. The other
    arguments are approx-opt's options. With `vnnlib`, the models are instead one mapping from
    the names of that file's networks, or a single model. With `minus`, a model or a list to chain,
    the verifier is of the difference from that. Its first module gets the same `example`.
    """
    networks: list[str] = []
    if any(isinstance(model, Mapping) for model in models):
        if vnnlib is None or len(models) > 1:
            raise BadInput("models by name need vnnlib, and must all be in one mapping")
        networks, models = list(models[0]), tuple(models[0].values())
    if not models:
        raise BadInput("give at least one model")
    options = [] if cpu is None else [f"--cpu={cpu}"]
    if analyses is not None:
        options.append(
            f"--analyses={analyses if isinstance(analyses, str) else ','.join(analyses)}"
        )
    if input_shape is not None:
        options.append(f"--input-shape={','.join(map(str, input_shape))}")
    cuts = [f"--input={name}" for name in ([input] if isinstance(input, str) else input)]
    cuts += [_fixing(name, value) for name, value in (fix or {}).items()]
    if output is not None:
        cuts.append(f"--output={output}")
    if arithmetic is not None:
        cuts.append(f"--arithmetic={arithmetic}")
    subtracted = minus if isinstance(minus, list | tuple) else [] if minus is None else [minus]
    if minus is not None and (vnnlib is not None or not subtracted):
        raise BadInput("minus: give at least one model, and no vnnlib")
    cuts += [_MINUS] * len(subtracted)
    with tempfile.TemporaryDirectory() as scratch:
        compiler = _Compiler(Path(scratch), cache)
        if vnnlib is not None:
            files = compiler.as_files(models, example, chained=False)
            return compiler.run(files, options + cuts, _read_property(vnnlib), networks)
        # Then the verifier that is checked can be the one that is asked for.
        if len(models) == 1 and _is_module(models[0]) and cpu is None and not cuts:
            return compiler.from_module(models[0], example, "model0.onnx", options)[0]
        files = compiler.as_files(models, example)
        files += compiler.as_files(subtracted, example, first=len(files))
        return compiler.run(files, options + cuts)


def recompile(source: _source.Source) -> Verifier:
    """Compiles what a pickle holds, for this processor. Its owner may not want it cached."""
    with tempfile.TemporaryDirectory() as scratch:
        files = _source.write(source, Path(scratch))
        return _Compiler(Path(scratch), cache=False).run(
            files, source["options"], source.get("vnnlib"), source.get("networks", [])
        )


def _read_property(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise BadInput(f"vnnlib: cannot read {os.fspath(path)}: {error.strerror}") from None


def _fixing(name: str, value: Any) -> str:
    numbers = as_floats(value, f"fix[{name!r}]").squeeze()
    # The compiler gets no shape, and would take a batch of sentences for one long sentence.
    if numbers.ndim > 1:
        raise BadInput(f"fix[{name!r}]: give one number, or a flat list in row-major order")
    return f"--fix={name}={','.join(map(repr, numbers.ravel().tolist()))}"


def _is_module(model: Any) -> bool:
    return hasattr(model, "state_dict")


class _Compiler:
    def __init__(self, scratch: Path, cache: bool) -> None:
        self._scratch = scratch
        caching = "--cache" if cache else "--no-cache"
        self._command = [str(_COMPILER), "--emit=module", "-o", "-", caching]

    def run(
        self,
        files: Sequence[str],
        options: Sequence[str],
        vnnlib: bytes | None = None,
        networks: Sequence[str] = (),
    ) -> Verifier:
        named = [f"{name}={file}" for name, file in zip(networks, files, strict=False)]
        kept = len(files) - options.count(_MINUS)
        command = [*self._command, *(named or files[:kept])]
        command += [f"{_MINUS}={file}" for file in files[kept:]]
        command += [option for option in options if option != _MINUS]
        if vnnlib is not None:
            (self._scratch / "vnnlib").write_bytes(vnnlib)
            command.append("--vnnlib=vnnlib")
        done = subprocess.run(command, cwd=self._scratch, capture_output=True)
        if done.returncode == 0:
            verifier = Verifier(done.stdout)
            paths = [self._scratch / file for file in files]
            verifier._source = _source.read(paths, options, verifier._info)
            if vnnlib is not None:
                verifier._source.update({"vnnlib": vnnlib, "networks": list(networks)})
            return verifier
        message = done.stderr.decode(errors="replace").strip()
        failure = BadInput if done.returncode == 2 else MachineFailure
        raise failure(message or f"approx-opt ended with status {done.returncode}")

    def as_files(
        self, models: Sequence[Any], example: Any, chained: bool = True, first: int = 0
    ) -> list[str]:
        files = []
        for index, model in enumerate(models, first):
            name = f"model{index}.onnx"
            if isinstance(model, str | os.PathLike):
                name = os.path.abspath(model)
            elif hasattr(model, "SerializeToString"):
                (self._scratch / name).write_bytes(model.SerializeToString())
            elif _is_module(model):
                _, results = self.from_module(model, example, name, ["--analyses=eval"])
            else:
                raise TypeError(f"a {type(model).__name__} is not a path, a ModelProto or a Module")
            if chained:
                example = results if _is_module(model) else None
            files.append(name)
        return files

    def from_module(
        self, module: Any, example: Any, name: str, options: Sequence[str]
    ) -> tuple[Verifier, Any]:
        """Exports it under that name, and checks it whole. Also gives the next model's example."""
        import torch

        from approxnn._compare import compare
        from approxnn._export import evaluating, export

        if example is None:
            raise BadInput("example: a Module needs one, and can follow only other Modules")
        given = example if isinstance(example, tuple) else (example,)
        inputs = tuple(torch.as_tensor(x).detach() for x in given)
        with evaluating(module):
            outputs = export(module, inputs, self._scratch / name)
            try:
                verifier = self.run([name], options)
            except BadInput as refusal:
                # Only the whole module has outputs to compare with.
                raise BadInput(_SUGGESTED_CUT.sub("", str(refusal))) from None
            compare(verifier, module, inputs, outputs)
            with torch.no_grad():
                return verifier, module(*(x.clone() for x in inputs))


def main() -> NoReturn:
    """The command `approx-opt`."""
    os.execv(_COMPILER, [str(_COMPILER), *sys.argv[1:]])
