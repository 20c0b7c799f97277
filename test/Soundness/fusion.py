"""Without fusion there are more kernels, and the same answers."""

import bounds
import segments
from functions import PIECEWISE_LINEAR
from generate import Builder, classifier
from neighbourhoods import random_regions


def case(index, product, rng):
    network = classifier(Builder(rng, "plain", PIECEWISE_LINEAR))
    ends = [start + end for start, end in segments.random_ends(network, rng)[:2]]
    options, regions = next(random_regions(network.inputs, rng))
    # Over a single point, the width is all rounding.
    wide = [not region.is_point for region in regions]
    segment = ["segment", "--segments", product.table("segments", ends), "--label", "predicted"]
    segment += ["--threads", 1]  # Several threads cut a segment by the time that it takes.
    region = ["bounds", *product.with_tables(options), "--precision", "f64"]

    def answers(*options):
        verifier = product.compile(network, *options)
        records = verifier.ask(len(ends), *segment)
        for method in bounds.METHODS:
            found = verifier.ask(len(regions), *region, "--method", method)
            records += [record for record, keep in zip(found, wide, strict=True) if keep]
        return verifier.kernel_counts(), records

    (fused, expected), (unfused, records) = answers(), answers("--no-fuse")
    for program, kernels in fused.items():
        if unfused[program] <= kernels:
            raise AssertionError(f"{program} has {kernels} kernels, or {unfused[program]} unfused")
    for record, same in zip(records, expected, strict=True):
        bounds.check_same(record, same)
    return f"{sum(fused.values())} kernels, or {sum(unfused.values())} unfused"
