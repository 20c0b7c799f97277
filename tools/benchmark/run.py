"""Times every subcommand and method beside its peer. docs/benchmarks.md explains the columns."""

import argparse
import logging
import tempfile
import warnings
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import torch
from interfaces import Interfaces, Job, seconds
from networks import NETWORKS, Network, build
from peers import PEERS
from torch.utils.flop_counter import FlopCounterMode

DERIVATIVES = ["auto", "fast-lip", "recurjac", "recurjac-f0", "recurjac-f1", "linear"]
METHODS = {
    "eval": ["auto"],
    "segment": ["exact", "approxline", "box", "zonotope", "sampling"],
    "bounds": ["auto", "ibp", "zonotope", "forward", "fast-lin", "crown", "alpha-crown"],
    "radius": ["crown"],
    "jacobian": DERIVATIVES,
    "lipschitz": ["auto"],
    "verify": ["auto"],
}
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


def peer_cost(job: Job, network: Network, most: int, budget: float) -> PeerCost | None:
    """At the peer's best batch size. None if it has no such method, or fails on this network."""
    try:
        solve = PEERS[job.command](network, job.method)
        with FlopCounterMode(display=False) as counter:
            solve(job.queries(network, 1))
        best, batch, taken = float("inf"), 1, 0.0
        while batch == 1 or (batch <= most and 4 * taken < budget):
            queries = job.queries(network, batch)
            taken = seconds(lambda queries=queries: solve(queries))  # type: ignore[misc]
            best, batch = min(best, taken / batch), 4 * batch
    except Exception:
        logging.debug("the peer failed", exc_info=True)
        return None
    return PeerCost(best, counter.get_total_flops())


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
    count = batch_size(job, ours, budget)
    alone = min(ours.python(job, job.queries(ours.network, 1)) for _ in range(2))
    queries = job.queries(ours.network, count)
    each = [run(job, queries) / count for run in (ours.command_line, ours.c, ours.python)]
    cells = [str(count), *map(spelt, [alone, *each])]
    peer = peer_cost(job, ours.network, count, 3 * budget)
    if peer is None:
        return [*cells, "-", "-", "-"]
    share = peer.operations / each[-1] / machine
    return [*cells, spelt(peer.seconds), f"{peer.seconds / each[-1]:.1f}x", f"{share:.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'deep/bounds/*'")
    parser.add_argument("--programs", type=Path, default="build/bin", help="where approx-opt is")
    parser.add_argument("--seconds", type=float, default=0.3, help="how long a batch should take")
    parser.add_argument("--verbose", action="store_true", help="say why a peer is missing")
    options = parser.parse_args()
    logging.basicConfig(level=logging.DEBUG if options.verbose else logging.ERROR)
    warnings.simplefilter("ignore")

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
