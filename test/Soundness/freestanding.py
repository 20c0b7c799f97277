"""Checks freestanding libraries on Arm, against exact arithmetic and against this machine."""

import itertools
import math
from dataclasses import replace
from pathlib import Path

import bounds
import edits
import joint_networks
import mutants
from board import METHODS, TARGETS, Board, Request
from functions import PIECEWISE_LINEAR, SMOOTH
from generate import TOPOLOGIES, random_network
from neighbourhoods import random_regions
from product import Imprecise, Unsound, Verifier, execute

PENDULUM = Path(__file__).parents[2] / "examples/monitor/pendulum.onnx"
ARM = ["aarch64", "cortex-m7"]
MOST_BYTES = 128_000
MOST_WORKSPACE = 32768
MOST_STACK = 4096
#: So many copies of an objective's three rows take two runs.
COPIES = 7


def requests_in(options):
    """From the options of a hosted command."""
    given = dict(zip((name.strip("-") for name in options[::2]), options[1::2], strict=True))
    if "lower" in given:
        ends = zip(given["lower"], given["upper"], strict=True)
        return [Request(lower=lower, upper=upper) for lower, upper in ends]
    radii = [[given["eps"]]] * len(given["center"]) if "norm" in given else given["eps"]
    pairs = zip(given["center"], radii, strict=True)
    return [Request(center=center, eps=eps, norm=given.get("norm", 0)) for center, eps in pairs]


def check_reply(query, request, reply):
    if reply.answer != "bounded":
        raise Imprecise(f"{request} gave {reply.answer}")
    target = "objective" if request.objective else "outputs"
    rows = len(query.reached[target])
    checked = 0
    for first in range(0, len(reply.lower), rows):
        record = {"lower": reply.lower[first:][:rows], "upper": reply.upper[first:][:rows]}
        try:
            checked += query.check(record | {"complete": True, "precision": "f64"}, target)
        except AssertionError as failure:
            failure.add_note(f"in {request}")
            raise
    return checked


def check(board, network, rng, methods):
    regions = [found for found in random_regions(network.inputs, rng) if "--clip" not in found[0]]
    questions = bounds.Questions(network, rng, regions)
    asked = []
    for index, (options, queries) in enumerate(questions.commands):
        objectives = [None, questions.objective * (COPIES if index == 1 else 1)]
        pairs = zip(queries, requests_in(options), strict=True)
        for (query, request), method, objective in itertools.product(pairs, methods, objectives):
            effort = {"method": METHODS[method], "steps": 3 * (method == "alpha-crown")}
            asked.append((query, replace(request, objective=objective, **effort)))
    replies = board.ask(request for _, request in asked)
    return sum(check_reply(*pair, reply) for pair, reply in zip(asked, replies, strict=True))


def random_case(index, product, rng):
    """The processors take turns at plain layers, at products and softmaxes, and at curves."""
    kind = index // len(ARM) % 3
    functions = PIECEWISE_LINEAR + (SMOOTH if kind == 2 else [])
    topologies = joint_networks.TOPOLOGIES if kind == 1 else TOPOLOGIES
    name, network = random_network(rng, index, functions, topologies)
    architecture = ARM[index % len(ARM)]
    source = product.write("network.mlir", str(network))
    board = Board(product, architecture, source, "--methods=" + ",".join(METHODS))
    return f"{name}, {architecture}: {check(board, network, rng, METHODS)} bounds"


def mutant_case(product, rng):
    network = mutants.cancelling(rng)
    module = product.dump(network, "--analyses=bounds")
    broken = edits.edit_kernels(module, "crown.f64", mutants.drop_rounding, lambda _: True)
    board = Board(product, "aarch64", product.write("broken.mlir", broken))
    try:
        check(board, network, rng, ["crown"])
    except Unsound:
        return "a library without error terms is caught"
    raise AssertionError("a library without error terms passed")


def check_refusals(board):
    """Each would be bounded but for one fault."""
    fine = Request(center=[0.1, 0.2], eps=[0.1, 0.1])
    box = Request(lower=[0.0, 0.0], upper=[0.1, 0.1])
    least = board.sizes["LEAST_WORKSPACE_SIZE"]
    faults = {
        "bad call": [
            replace(fine, has_query=False),
            replace(fine, has_workspace=False),
            *(replace(fine, count=count) for count in (0, 2)),
        ],
        "bad region": [
            Request(),
            replace(fine, eps=None),
            replace(fine, lower=box.lower, upper=box.upper),
            *(replace(fine, center=[0.0, x]) for x in (math.nan, math.inf)),
            *(replace(fine, eps=[0.0, x]) for x in (math.nan, math.inf, -1e-320)),
            *(replace(box, lower=[0.0, x]) for x in (math.nan, -math.inf, 0.2)),
            *(replace(box, upper=[0.0, x]) for x in (math.nan, math.inf)),
            replace(box, norm=2),
            replace(fine, norm=3),
        ],
        "bad objective": [replace(fine, objective=[[1.0], [x]]) for x in (math.nan, math.inf)],
        "bad method": [
            *(replace(fine, method=method) for method in (-1, METHODS["fast-lin"], 7, 37, 100)),
            *(replace(fine, steps=steps) for steps in (-1, 5)),
        ],
        "no room": [replace(fine, workspace_size=size) for size in (0, 100, least // 2)],
    }
    for answer, requests in faults.items():
        for request, reply in zip(requests, board.ask(requests), strict=True):
            if (
                reply.answer != answer
                or {*reply.lower} - {-math.inf}
                or {*reply.upper} - {math.inf}
            ):
                raise Unsound(f"{request} gave {reply}")


def check_cramped(board):
    """With less room an answer is infinite, or holds the output at the centre."""
    request = Request(center=[0.1, 0.2], eps=[0.3, 0.3], objective=[[1.0]] * 20)
    (point,) = board.ask([Request(center=request.center, eps=[0.0, 0.0])])
    least, ample = board.sizes["LEAST_WORKSPACE_SIZE"], board.sizes["WORKSPACE_SIZE"]
    sizes = range(least, ample, (ample - least) // 12)
    replies = board.ask(replace(request, workspace_size=size) for size in sizes)
    for reply in replies:
        is_open = {*reply.lower, *reply.upper} == {-math.inf, math.inf}
        holds = max(reply.lower) <= point.lower[0] <= point.upper[0] <= min(reply.upper)
        if not holds or is_open != (reply.answer == "no room"):
            raise Unsound(f"a small workspace gave {reply}")
    assert {reply.answer for reply in replies} == {"bounded", "no room"}


def hosted_answers(product, requests):
    verifier = Verifier(product.directory / "verifier", "cpu")
    execute([product.compiler, PENDULUM, "--methods=crown", "--devices=cpu", "-o", verifier.path])
    region = ["--center", [r.center for r in requests], "--eps", [r.eps for r in requests]]
    words = [*product.with_tables(region), "--method", "crown", "--precision", "f64"]
    return verifier.ask(len(requests), "bounds", *words)


def monitor_case(product, rng):
    """The example's monitor is small, and gives the same bits on every processor."""
    requests = [
        Request(center=[rng.uniform(-1, 1), rng.uniform(-1, 1)], eps=[eps, 2 * eps])
        for eps in [0.0, 1e-310, 1e-9, 1e-3, 0.05, 0.5, 30.0] * 4
    ]
    hosted = hosted_answers(product, requests)
    answers, summaries = [], []
    for architecture in TARGETS:
        board = Board(product, architecture, PENDULUM)
        replies = board.ask(requests)
        for reply, record in zip(replies, hosted, strict=True):
            pairs = zip(reply.lower + reply.upper, record["lower"] + record["upper"], strict=True)
            if not all(math.isclose(*pair, rel_tol=1e-12, abs_tol=1e-12) for pair in pairs):
                raise Imprecise(f"{architecture} gave {reply}, and the verifier {record}")
        answers.append([(reply.lower, reply.upper) for reply in replies])
        check_refusals(board)
        check_cramped(board)
        file, workspace = board.library.stat().st_size, board.sizes["WORKSPACE_SIZE"]
        stack = max(reply.stack for reply in replies)
        summaries.append(f"{architecture} {file} + {workspace} + {stack}")
        assert architecture not in ARM or file <= MOST_BYTES, summaries
        assert 0 < stack <= MOST_STACK and workspace <= MOST_WORKSPACE, summaries
    assert all(answer == answers[0] for answer in answers), "the processors' answers differ"
    return "bytes of library + workspace + stack: " + ", ".join(summaries)


CASES = {"monitor": monitor_case, "mutant": mutant_case}
