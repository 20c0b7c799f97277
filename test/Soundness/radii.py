"""Checks `radius`: a witness loses and is as near as claimed, and nearer points win."""

from derivatives import jacobian_at
from gmpy2 import mpq
from jacobians import METHODS as DERIVATIVE_METHODS
from network import to_f32
from product import Unsound
from reference import Reference, real

QUERIES = 4
SAMPLES = 12
METHODS = ["auto", "ibp", "zonotope", "alpha-crown", "fast-lin", "forward", "crown", "crown-ibp"]

#: For each norm, a function that grows with a vector's length.
SIZES = {
    "inf": lambda vector: max(map(abs, vector)),
    "1": lambda vector: sum(map(abs, vector)),
    "2": lambda vector: sum(x * x for x in vector),
}


def least_margin(reference, point, label):
    outputs = reference.at(point)
    return min(outputs[label] - y for j, y in enumerate(outputs) if j != label)


def scaled_within(size, ray, radius):
    """A multiple of the ray that is about as long as the radius, and no longer."""
    ratio = size([radius]) / size(ray)
    scale = ratio if size([2]) == 2 else mpq(float(ratio) ** 0.5 * (1 - 1e-12))
    return [scale * x for x in ray]


def check_record(record, reference, center, size, rng):
    label, witness = record["label"], record["witness"]
    rays = [[mpq(rng.choice((-1, 1))) for _ in center] for _ in range(SAMPLES)]
    if witness:
        if any(to_f32(x) != x for x in witness):
            raise Unsound("the witness is not float32")
        if least_margin(reference, [mpq(x) for x in witness], label) >= 0:
            raise Unsound("the label does not lose at the witness")
        rays.append([mpq(x) - c for x, c in zip(witness, center, strict=True)])
        if size(rays[-1]) > size([real(record["upper"])]):
            raise Unsound("the witness is further than `upper`")
    for ray in filter(any, rays if record["verified"] else []):
        offset = scaled_within(size, ray, real(record["lower"]))
        point = [c + x for c, x in zip(center, offset, strict=True)]
        if least_margin(reference, point, label) <= 0:
            raise Unsound(f"the label does not win within {record['lower']}")


def check_stationary(record, reference, center, size, rng):
    """Some entry of the label's gradient keeps its sign within the radius."""
    rays = [[mpq(rng.choice((-1, 1))) for _ in center] for _ in range(3)]
    offsets = [scaled_within(size, ray, real(record["lower"])) for ray in rays]
    points = [center] + [[c + x for c, x in zip(center, o, strict=True)] for o in offsets]
    gradients = [jacobian_at(reference, point)[record["label"]] for point in points]
    if not any(min(seen) > 0 or max(seen) < 0 for seen in zip(*gradients, strict=True)):
        raise Unsound(f"no entry of the gradient keeps its sign within {record['lower']}")


def check(product, verifier, network, index, rng):
    reference = Reference(network, rng)
    centers = [[rng.uniform(-1, 1) for _ in range(network.inputs)] for _ in range(QUERIES)]
    words = ["radius", "--center", product.table("centers", centers)]
    proved = found = 0
    for turn, (norm, size) in enumerate([*SIZES.items()] * 2):
        methods = METHODS if turn < len(SIZES) else DERIVATIVE_METHODS
        method = methods[(index + turn) % len(methods)]
        records = verifier.ask(QUERIES, *words, "--norm", norm, "--method", method)
        for record, center in zip(records, centers, strict=True):
            with verifier.blamed(record):
                check_record(record, reference, [real(x) for x in center], size, rng)
            proved += record["lower"] > 0
            found += record["witness"] is not None
    for record, center in zip(verifier.ask(QUERIES, *words, "--stationary"), centers, strict=True):
        if record["verified"]:
            with verifier.blamed(record):
                check_stationary(record, reference, [*map(real, center)], SIZES["inf"], rng)
    return f"{proved} radii, {found} witnesses"
