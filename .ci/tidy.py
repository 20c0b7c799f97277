"""Run clang-tidy on the given C++ files, with the commands of a finished build in build/.

Most of a run goes into indexing MLIR's headers, so the files of one folder are checked as one
text. When that finds anything, be it only a private name that two of them use, each file is
checked by itself, and those runs decide.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path("build").resolve()
TIDY = ["clang-tidy-22", "--quiet"]
# Any #undef makes readability-duplicate-include forget the includes before it.
SEPARATOR = b"\n#undef APPROX_NEXT_FILE\n"


@dataclass(frozen=True)
class Setting:
    """What files must share to be checked together."""

    folder: Path
    flags: tuple[str, ...]


def read_settings() -> dict[Path, Setting]:
    settings = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_bytes()):
        file = Path(entry["file"]).resolve()
        words = shlex.split(entry["command"])
        settings[file] = Setting(file.parent, tuple(words[1 : words.index("-o")]))
    return settings


def tidy(*arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([*TIDY, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def pass_together(setting: Setting, files: list[Path]) -> bool:
    # Under build/, so that clang-tidy finds the project's .clang-tidy.
    with tempfile.NamedTemporaryFile(dir=BUILD, suffix=".cpp") as joined:
        joined.write(SEPARATOR.join(file.read_bytes() for file in files))
        joined.flush()
        return tidy(joined.name, "--", "-iquote", setting.folder, *setting.flags).returncode == 0


def passes_alone(file: Path) -> bool:
    result = tidy("-p", BUILD, file)
    if result.returncode != 0:
        print(f"clang-tidy fails on {file}:\n{result.stdout.decode(errors='replace')}", flush=True)
    return result.returncode == 0


def main() -> int:
    settings = read_settings()
    files = [Path(name).resolve() for name in sys.argv[1:]]
    # A file that only a CMake option builds has no setting. It is checked alone, and clang-tidy
    # borrows the command of its nearest neighbour.
    groups: dict[Setting, list[Path]] = defaultdict(list)
    for file in files:
        if file in settings:
            groups[settings[file]].append(file)
    groups = {setting: group for setting, group in groups.items() if len(group) > 1}

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = zip(
            groups.values(), pool.map(pass_together, groups, groups.values()), strict=True
        )
        clean = {file for group, passed in outcomes if passed for file in group}
        rest = [file for file in files if file not in clean]
        failures = list(pool.map(passes_alone, rest)).count(False)
    print(f"clang-tidy: {len(files)} files, {len(rest)} checked alone, {failures} failed")
    return 1 if failures or not files else 0


if __name__ == "__main__":
    sys.exit(main())
