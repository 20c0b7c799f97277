"""Runs the compiler and its verifiers as a user would."""

import json
import re
import shlex
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SECONDS_TO_HANG = 600
MACHINE_FAILED = 3


class Unsound(AssertionError):
    """An answer is false."""


class Imprecise(AssertionError):
    """An answer is true, but not what was promised."""


def execute(command, statuses=(0,)):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=SECONDS_TO_HANG)
    if done.returncode not in statuses:
        raise RuntimeError(f"{shlex.join(words)} exited with {done.returncode}\n{done.stderr}")
    return done


@dataclass
class Product:
    compiler: Path
    device: str
    directory: Path
    #: A triple, such as aarch64-linux-gnu, for verifiers that run under QEMU.
    target: str | None = None

    def write(self, name, text):
        path = self.directory / name
        path.write_text(text)
        return path

    def table(self, name, rows):
        return self.write(f"{name}.txt", "".join(" ".join(map(repr, row)) + "\n" for row in rows))

    def with_tables(self, options):
        """Replaces each list among the options by a file that holds it."""
        return [
            self.table(options[i - 1].strip("-"), word) if isinstance(word, list) else word
            for i, word in enumerate(options)
        ]

    def run_passes(self, module, *options):
        return execute([self.compiler, self.write("passes.mlir", module), *options]).stdout

    def dump(self, network, *options):
        source = self.write("network.mlir", str(network))
        return execute([self.compiler, source, "--emit=mlir", *options]).stdout

    def compile(self, module, *options):
        """`module` is a network, or IR from any stage."""
        source, verifier = self.write("module.mlir", str(module)), self.directory / "verifier"
        command = [self.compiler, source, "--emit=verifier", *options]
        if self.target:
            foreign = verifier.with_name(self.target)
            execute([*command, f"--target={self.target}", "-o", foreign])
            emulator = [f"qemu-{self.target.split('-')[0]}", "-L", f"/usr/{self.target}", foreign]
            verifier.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, emulator))} "$@"\n')
            verifier.chmod(0o755)
        else:
            execute([*command, "-o", verifier])
        return Verifier(verifier, self.device)


@dataclass
class Verifier:
    path: Path
    device: str
    #: The last query's command, for reports.
    command: str = ""
    answered: int = 0
    imprecision: Imprecise | None = None

    def runs_here(self):
        return execute([self.path, "info"], (0, MACHINE_FAILED)).returncode == 0

    def kernel_counts(self):
        info = json.loads(execute([self.path, "info", "--json"]).stdout)
        return {program["name"]: program["kernels"] for program in info["programs"]}

    def ask(self, count, *words):
        """The records of `count` queries."""
        command = [self.path, *words, "--json", "--device", self.device]
        self.command = shlex.join(map(str, command))
        records = [json.loads(line) for line in execute(command).stdout.splitlines()]
        records = [record for record in records if "query" in record]
        if [record["query"] for record in records] != list(range(count)):
            raise RuntimeError(f"{self.command} did not answer {count} queries in order")
        self.answered += count
        return records

    @contextmanager
    def blamed(self, record):
        """Names the query in a failure. Imprecision waits, so that it hides no unsoundness."""
        try:
            yield
        except AssertionError as failure:
            failure.add_note(f"in query {record['query']} of: {self.command}")
            if not isinstance(failure, Imprecise):
                raise
            self.imprecision = self.imprecision or failure

    def raise_imprecision(self):
        if self.imprecision:
            raise self.imprecision

    def least_memory(self, *words):
        command = [self.path, *words, "--device", self.device, "--memory", "1M"]
        refusal = execute(command, [MACHINE_FAILED]).stderr
        return re.search(r"needs at least (\d+M)", refusal)[1]
