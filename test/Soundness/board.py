"""Links a freestanding library to board.c, and runs that under QEMU."""

import re
import struct
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from product import SECONDS_TO_HANG, execute

HERE = Path(__file__).resolve().parent
ON_LINUX = ["-Wl,--entry=run_board"]
#: For each architecture, its triple, its processor, the linker's options and the emulator.
TARGETS = {
    "aarch64": ("aarch64-linux-gnu", "cortex-a53", ON_LINUX, "qemu-aarch64 -cpu cortex-a53"),
    "cortex-m7": (
        "thumbv7em-none-eabihf",
        "cortex-m7",
        ["-mcpu=cortex-m7", "-T", HERE / "board.ld"],
        "qemu-system-arm -M mps2-an500 -display none -serial none -nic none -semihosting -kernel",
    ),
    "x86-64": ("x86_64-linux-gnu", "x86-64-v3", ON_LINUX, "qemu-x86_64 -cpu max"),
}
METHODS = {"ibp": 1, "zonotope": 2, "forward": 3, "fast-lin": 4, "crown": 5, "alpha-crown": 6}
METHODS["crown-ibp"] = 12
ANSWERS = ["bounded", "bad call", "bad region", "bad objective", "bad method", "no room"]


@dataclass
class Request:
    center: list | None = None
    eps: list | None = None
    lower: list | None = None
    upper: list | None = None
    objective: list | None = None
    norm: int = 0
    method: int = 0
    steps: int = 0
    #: By default these two are as the query and the header say.
    count: int | None = None
    workspace_size: int | None = None
    has_query: bool = True
    has_workspace: bool = True


@dataclass
class Reply:
    answer: str
    lower: list
    upper: list
    stack: int


def doubles(numbers):
    return struct.pack(f"<{len(numbers)}d", *numbers)


class Board:
    def __init__(self, product, architecture, source, *options):
        triple, processor, linking, emulator = TARGETS[architecture]
        folder = product.directory / architecture
        folder.mkdir(exist_ok=True)
        self.library, self.program = folder / "libmodel.a", folder / "board"
        emit = ["--emit=library", "--freestanding", f"--target={triple}", f"--cpu={processor}"]
        execute([product.compiler, source, *emit, "-o", self.library, *options])
        flags = f"--target={triple} -std=gnu99 -O1 -ffreestanding -fomit-frame-pointer -nostdlib"
        flags += " -Wall -Wextra -Werror -static -fuse-ld=lld"
        inputs = [*linking, HERE / "board.c", self.library, "-I", folder]
        execute(["clang-22", *flags.split(), *inputs, "-o", self.program])
        self.command = [*emulator.split(), self.program]
        macros = re.findall(r"#define MODEL_(\w+) (\d+)", (folder / "model.h").read_text())
        self.sizes = {name: int(value) for name, value in macros}

    def completed(self, request):
        count = len(request.objective) if request.objective else self.sizes["OUTPUTS"]
        defaults = {"count": count, "workspace_size": self.sizes["WORKSPACE_SIZE"]}
        missing = {key: value for key, value in defaults.items() if getattr(request, key) is None}
        return replace(request, **missing)

    def packed(self, request):
        region = [request.center, request.eps, request.lower, request.upper]
        pointers = [*region, request.objective, request.has_query, request.has_workspace]
        given = sum(bool(pointer) << bit for bit, pointer in enumerate(pointers))
        numbers = [request.norm, request.method, request.steps, request.count]
        # What the library should not read is NaN.
        inputs = self.sizes["INPUTS"]
        rows = [([*(part or [])] + [float("nan")] * inputs)[:inputs] for part in region]
        head = struct.pack("<6i", given, *numbers, request.workspace_size)
        return head + b"".join(map(doubles, rows + (request.objective or [])))

    def ask(self, requests):
        requests = [*map(self.completed, requests)]
        folder = self.program.parent
        (folder / "requests").write_bytes(b"".join(map(self.packed, requests)))
        with open(folder / "requests") as source, open(folder / "replies", "w") as sink:
            streams = {"stdin": source, "stdout": sink, "stderr": subprocess.PIPE}
            done = subprocess.run(self.command, cwd=folder, timeout=SECONDS_TO_HANG, **streams)
        assert done.returncode == 0, f"{self.command} exited with {done.returncode}: {done.stderr}"
        output = (folder / "replies").read_bytes()
        replies, offset = [], 0
        for request in requests:
            layout = struct.Struct(f"<4i{2 * request.count}d")
            answer, stack, kept_control, kept_guards, *bounds = layout.unpack_from(output, offset)
            offset += layout.size
            assert kept_control, f"the floating-point controls were not restored after {request}"
            assert kept_guards, f"{request} wrote outside its workspace"
            lower, upper = bounds[: request.count], bounds[request.count :]
            replies.append(Reply(ANSWERS[answer], lower, upper, stack))
        return replies
