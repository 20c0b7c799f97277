"""What a verifier was compiled from, which its pickle holds."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NotRequired, TypedDict

from approxnn._results import Info


class Model(TypedDict):
    name: str
    files: dict[str, bytes]
    """The model under its name, and its external weights under theirs."""


class Source(TypedDict):
    """Later releases read this from pickles, so it holds plain data and only gains fields."""

    models: list[Model]
    options: list[str]
    vnnlib: NotRequired[bytes]
    """The file whose declarations it was compiled for."""
    networks: NotRequired[list[str]]
    """What that file calls each model, or nothing if there is one."""


def read(paths: Sequence[Path], options: Sequence[str], info: Info) -> Source:
    """Reads the files now, since they may be replaced before anything is pickled."""
    models = [Model(name=path.name, files={}) for path in paths]
    for path, model in zip(paths, models, strict=True):
        for name in [path.name, *(name for name, _ in info.external_data)]:
            with suppress(OSError):
                if (path.parent / name).is_file():
                    model["files"][name] = (path.parent / name).read_bytes()
    portable = [option for option in options if not option.startswith("--cpu=")]
    return Source(models=models, options=portable)


def hashes(info: Info) -> list[str]:
    """Of all the files that a verifier was compiled from."""
    return [*info.sha256, *(digest for _, digest in info.external_data)]


def is_whole(source: Source, info: Info) -> bool:
    """False if a file was a pipe, or changed while it was compiled."""
    contents = [data for model in source["models"] for data in model["files"].values()]
    return set(hashes(info)) <= {hashlib.sha256(data).hexdigest() for data in contents}


def write(source: Source, folder: Path) -> list[str]:
    """Gives the paths of the models."""
    paths = []
    for index, model in enumerate(source["models"]):
        home = folder / str(index)
        for name, data in model["files"].items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(data)
        paths.append(str(home / model["name"]))
    return paths
