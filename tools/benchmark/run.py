"""Times every subcommand and method beside its peer. docs/benchmarks.md explains the columns."""

import argparse
import logging
import signal
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

import torch
from interfaces import Interfaces, Job, seconds
from networks import NETWORKS, Network, build
from peers import PEERS
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry

DERIVATIVES = ["auto", "fast-lip", "recurjac", "recurjac-f0", "recurjac-f1", "linear"]
METHODS = {
    "eval": ["auto"],
    "segment": ["exact", "approxline", "box", "zonotope", "sampling"],
    "bounds": [
        "auto",
        "ibp",
        "zonotope",
        "forward",
        "crown-ibp",
        "fast-lin",
        "crown",
        "alpha-crown",
    ],
    "radius": ["crown"],
    "jacobian": DERIVATIVES,
    "lipschitz": ["auto"],
    "verify": ["auto"],
}
#: A query that takes this many times as long as a batch should is given up.
LIMIT = 20
MOST_QUERIES = 100_000
MOST_NUMBERS = 30_000_000
COLUMNS = "{:<32}{:>8}{:>10}{:>10}{:>10}{:>10}{:>11}{:>9}{:>8}"


@dataclass(frozen=True)
class PeerCost:
    """For one query."""

    seconds: float
    operations: float


def peak() -> float:
    """Operations a second in a large float32 matrix product."""
    matrix = torch.rand(2048, 2048)
    return 2 * 2048**3 / min(seconds(lambda: matrix @ matrix) for _ in range(5))


@contextmanager
def time_limit(limit: float) -> Iterator[None]:
    """Raises TimeoutError in the block. Our Python package stops for it as for Ctrl-C."""

    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class ProductCounter(TorchDispatchMode):
    """Counts the operations in matrix products and convolutions."""

    operations = 0

    def __torch_dispatch__(self, op: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **kwargs or {})
        if formula := flop_registry.get(op.overloadpacket):
            self.operations += formula(*args, **kwargs or {}, out_val=result)
        return result


def peer_cost(job: Job, network: Network, most: int, budget: float) -> PeerCost:
    """At the peer's best batch size, once it is warm."""
    solve = PEERS[job.command](network, job.method)
    with ProductCounter() as counter, time_limit(LIMIT * budget):
        solve(job.queries(network, 1))
    best, batch, taken = float("inf"), 1, 0.0
    while batch <= most and taken < budget:
        taken = seconds(partial(solve, job.queries(network, batch)))
        best, batch = min(best, taken / batch), 4 * batch
    return PeerCost(best, counter.operations)


def batch_size(job: Job, ours: Interfaces, budget: float) -> int:
    """About as many queries as fill the budget."""
    numbers = job.queries(ours.network, 1).numel()
    most = 1 if job.command == "verify" else min(MOST_QUERIES, MOST_NUMBERS // numbers)
    count = min(2, most)
    while count < most:
        taken = ours.python(job, job.queries(ours.network, count))
        if 8 * taken > budget:
            return min(most, max(count, int(count * budget / taken)))
        count *= 8
    return most


def spelt(time: float) -> str:
    unit, scale = ("s", 1) if time >= 1 else ("ms", 1e3) if time >= 1e-3 else ("us", 1e6)
    return f"{time * scale:.3g} {unit}"


def measure(job: Job, ours: Interfaces, budget: float, machine: float) -> list[str]:
    cells: list[str] = []
    try:
        with time_limit(LIMIT * budget / 2):
            alone = min(ours.python(job, job.queries(ours.network, 1)) for _ in range(2))
        count = batch_size(job, ours, budget)
        queries = job.queries(ours.network, count)
        each = [run(job, queries) / count for run in (ours.command_line, ours.c, ours.python)]
        cells += [str(count), *map(spelt, [alone, *each])]
        with redirect_stdout(None):
            peer = peer_cost(job, ours.network, count, budget)
        share = peer.operations / each[-1] / machine
        ratio = "stalled" if ours.has_stalled else f"{peer.seconds / each[-1]:.1f}x"
        cells += [spelt(peer.seconds), ratio, f"{share:.0%}"]
    except TimeoutError:
        cells.append("slow")
    except NotImplementedError:
        pass
    except Exception as error:
        if not cells:
            raise
        cells += ["fails", type(error).__name__[:8]]
    return cells + ["-"] * (8 - len(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'deep/bounds/*'")
    parser.add_argument("--programs", type=Path, default="build/bin", help="where approx-opt is")
    parser.add_argument("--seconds", type=float, default=0.3, help="how long a batch should take")
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    warnings.showwarning = lambda *_: None

    machine = peak()
    print(f"Peak: {machine / 1e9:.0f} GFLOP/s on {torch.get_num_threads()} threads")
    print(COLUMNS.format("", "queries", "alone", "command", "C", "Python", "peer", "ratio", "peak"))
    for name in NETWORKS:
        jobs = {f"{name}/{c}/{m}": Job(c, m) for c, methods in METHODS.items() for m in methods}
        wanted = [title for title in jobs if any(fnmatch(title, p) for p in options.patterns)]
        if not wanted:
            continue
        with tempfile.TemporaryDirectory() as folder:
            ours = Interfaces(build(name), options.programs.resolve(), Path(folder))
            print(f"{name}: compiled in {ours.compile_seconds:.1f} s")
            for title in wanted:
                cells = measure(jobs[title], ours, options.seconds, machine)
                print(COLUMNS.format(title, *cells), flush=True)


if __name__ == "__main__":
    main()
