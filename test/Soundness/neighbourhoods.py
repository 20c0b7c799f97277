"""Regions of inputs. Each gives the exact point of itself that is furthest in a direction."""

import gmpy2
from gmpy2 import mpq
from reference import real


class Box:
    def __init__(self, lower, upper):
        self.lower, self.upper = lower, upper
        self.center = [(a + b) / 2 for a, b in zip(lower, upper, strict=True)]
        self.is_point = lower == upper

    @staticmethod
    def around(center, radii, low=-1e300, high=1e300):
        pairs = [(real(x), real(radius)) for x, radius in zip(center, radii, strict=True)]
        return Box(
            [max(x - radius, real(low)) for x, radius in pairs],
            [min(x + radius, real(high)) for x, radius in pairs],
        )

    def furthest(self, direction):
        ends = zip(self.lower, self.upper, direction, strict=True)
        return [upper if pull > 0 else lower for lower, upper, pull in ends]


class Ball:
    def __init__(self, center, eps, norm):
        self.center, self.eps, self.norm = [*map(real, center)], real(eps), norm
        self.is_point = eps == 0

    def furthest(self, direction):
        steps = [mpq(pull) for pull in direction]
        if self.norm == 1:
            axis = steps.index(max(steps, key=abs))
            steps = [step if i == axis else 0 for i, step in enumerate(steps)]
        # Just above the length, so that the point is surely inside.
        length = mpq(gmpy2.sqrt(sum(step * step for step in steps))) * (1 + mpq(1, 2**100)) or 1
        return [x + self.eps * step / length for x, step in zip(self.center, steps, strict=True)]


def random_boxes(inputs, rng, count=8):
    """The options of one command, where a list is a table, and its queries' regions."""
    scales = [1, 1, 1, 1, 1, 1, 30, 0, 1e-30, 1e-310, 1e30]
    sizes = [0.0, 1e-13, 1e-6, 0.03, None, 3.0, 0.0, 0.1]
    centers, radii = [], []
    for index in range(count):
        centers.append([rng.gauss(0, scales[index % len(scales)]) for _ in range(inputs)])
        eps = sizes[index % len(sizes)]
        radii.append(
            [rng.choice([0.0, rng.random()]) if eps is None else eps for _ in range(inputs)]
        )
    return ["--center", centers, "--eps", radii], [*map(Box.around, centers, radii)]


def random_regions(inputs, rng):
    """Yields commands as `random_boxes` makes one, for each kind of region."""

    def points(count):
        return [[rng.gauss(0, 1) for _ in range(inputs)] for _ in range(count)]

    yield random_boxes(inputs, rng)

    centers = [[rng.choice([0.1, 0.7, rng.uniform(0.1, 0.7)]) for _ in range(inputs)] for _ in "ab"]
    boxes = [Box.around(center, [0.2] * inputs, 0.1, 0.7) for center in centers]
    yield ["--center", centers, "--eps", 0.2, "--clip", "0.1,0.7"], boxes

    lower = points(2)
    upper = [lower[0], [x + rng.expovariate(5) for x in lower[1]]]
    boxes = [Box([*map(real, a)], [*map(real, b)]) for a, b in zip(lower, upper, strict=True)]
    yield ["--lower", lower, "--upper", upper], boxes

    for norm in (1, 2):
        for eps in (rng.choice([0.0, 1e-9, 1e-3]), rng.choice([0.1, 0.7])):
            centers = points(2)
            balls = [Ball(center, eps, norm) for center in centers]
            yield ["--center", centers, "--eps", eps, "--norm", norm], balls
