"""Keeps compiled modules between runs."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

_DIGEST_BYTES = hashlib.sha256().digest_size


def _folder() -> Path | None:
    """None if the user has no cache folder that can be written."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    modules = home / "approx" / "modules"
    if not home.is_absolute():
        return None
    with suppress(OSError):
        modules.mkdir(mode=0o700, parents=True, exist_ok=True)
    return modules if os.access(modules, os.W_OK) else None


def recall(key: str) -> bytes | None:
    """A file that is missing or damaged only costs time."""
    if modules := _folder():
        with suppress(OSError), (modules / key).open("rb") as file:
            digest, image = file.read(_DIGEST_BYTES), file.read()
            if hashlib.sha256(image).digest() == digest:
                return image
    return None


def remember(key: str, image: bytes) -> None:
    if modules := _folder():
        with suppress(OSError), tempfile.TemporaryDirectory(dir=modules) as scratch:
            draft = Path(scratch, key)
            draft.write_bytes(hashlib.sha256(image).digest() + image)
            draft.replace(modules / key)
