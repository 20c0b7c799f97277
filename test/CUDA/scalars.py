"""A program that applies every scalar op that CUDA can spell to awkward pairs of numbers."""

import itertools

#: A verifier takes only finite inputs, so the program divides each by a second one.
FRACTIONS = [
    *[(number, 1.0) for number in (0.0, -0.0, 1.0, -2.5, 0.1, 3.0, 1e-40, 5e-324, 3e38, 1e308)],
    *[(number, 0.0) for number in (1.0, -1.0, 0.0)],
]

FLOAT_UNARY = "arith.negf math.absf math.sqrt math.floor math.ceil math.trunc math.roundeven"
FLOAT_BINARY = "arith.addf arith.subf arith.mulf arith.divf arith.maximumf arith.minimumf"
FLOAT_TESTS = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
INTEGER_BINARY = "addi subi muli andi ori xori maxsi minsi maxui minui"
INTEGER_BY_SMALL = "divsi remsi divui remui shli shrsi shrui"
INTEGER_TESTS = "eq ne slt sle sgt sge ult ule ugt uge"


class Body:
    def __init__(self):
        self.lines, self.outputs = [], 0

    def let(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def canonical(self, value, kind):
        """Devices may give a NaN any sign and payload."""
        is_nan = self.let(f"arith.cmpf uno, {value}, {value} : {kind}")
        stand_in = self.let(f"arith.constant 12345.0 : {kind}")
        return self.let(f"arith.select {is_nan}, {stand_in}, {value} : {kind}")

    def bits(self, value, kind):
        return self.let(f"arith.bitcast {self.canonical(value, kind)} : {kind} to i{kind[1:]}")

    def show(self, value, kind):
        """Writes every bit of the value, 32 to an output."""
        if kind[0] == "f":
            value, kind = self.bits(value, kind), f"i{kind[1:]}"
        if kind == "i64":
            high = self.let(f"arith.shrui {value}, {self.let('arith.constant 32 : i64')} : i64")
            for half in (value, high):
                self.show(self.let(f"arith.trunci {half} : i64 to i32"), "i32")
            return
        number = self.let(f"arith.uitofp {value} : {kind} to f64")
        self.lines.append(f'kernel.write {number} to "output" {{offset = {self.outputs}}}')
        self.outputs += 1

    def apply(self, op, kind, *operands, result=None):
        self.show(self.let(f"{op} {', '.join(operands)} : {kind}"), result or kind)

    def convert(self, op, value, source, target):
        self.show(self.let(f"arith.{op} {value} : {source} to {target}"), target)


def add_floats(body, a, b, kind):
    for op in FLOAT_UNARY.split():
        body.apply(op, kind, a)
    for op in FLOAT_BINARY.split():
        body.apply(op, kind, a, b)
    for test in FLOAT_TESTS.split():
        body.apply(f"arith.cmpf {test},", kind, a, b, result="i1")
    body.apply("math.copysign", kind, a, body.canonical(b, kind))
    for op in ("arith.maxnumf", "arith.minnumf"):  # Either may pick either zero.
        body.apply("math.absf", kind, body.let(f"{op} {a}, {b} : {kind}"))
    # The first is a product's rounding error. The second is that too if it is contracted.
    product = body.let(f"arith.mulf {a}, {b} : {kind}")
    body.apply("math.fma", kind, a, b, body.let(f"arith.negf {product} : {kind}"))
    body.apply("arith.addf", kind, product, body.let(f"arith.constant -0.3 : {kind}"))
    for constant in ("1.0e-42", "-0.0", "0x7F800000" if kind == "f32" else "0x7FF0000000000000"):
        body.apply("arith.mulf", kind, a, body.let(f"arith.constant {constant} : {kind}"))


def add_integers(body, i, j, kind):
    mask, one = (body.let(f"arith.constant {number} : {kind}") for number in (15, 1))
    small = body.let(f"arith.addi {body.let(f'arith.andi {j}, {mask} : {kind}')}, {one} : {kind}")
    for ops, second in ((INTEGER_BINARY, j), (INTEGER_BY_SMALL, small)):
        for op in ops.split():
            body.apply(f"arith.{op}", kind, i, second)
    for test in INTEGER_TESTS.split():
        body.apply(f"arith.cmpi {test},", kind, i, j, result="i1")
    for op, target in itertools.product(("sitofp", "uitofp"), ("f32", "f64")):
        body.convert(op, i, kind, target)
    number = body.let(f"arith.sitofp {small} : {kind} to f32")
    body.convert("fptoui", number, "f32", kind)
    body.convert("fptosi", body.let(f"arith.negf {number} : f32"), "f32", kind)
    bit = body.let(f"arith.trunci {i} : {kind} to i1")
    for op in ("extsi", "extui"):
        body.convert(op, bit, "i1", kind)


def program():
    body = Body()
    a, by_a, b, by_b = (body.let(f'kernel.read "input" {{offset = {at}}}') for at in range(4))
    wide = [body.let(f"arith.divf {top}, {bottom} : f64") for top, bottom in ((a, by_a), (b, by_b))]
    narrow = [body.let(f"arith.truncf {value} : f64 to f32") for value in wide]
    body.convert("extf", narrow[0], "f32", "f64")
    for pair, kind in ((wide, "f64"), (narrow, "f32")):
        add_floats(body, *pair, kind)
        add_integers(body, *(body.bits(value, kind) for value in pair), f"i{kind[1:]}")
    description = (
        '{"models": [], "inputs": [{"name": "x", "shape": [4]}], '
        f'"outputs": [{{"name": "y", "shape": [{body.outputs}]}}], '
        '"layers": 1, "neurons": 1, "weights": 0}'
    ).replace('"', r"\22")
    return "\n".join(
        [
            f'module attributes {{approx.description = "{description}", '
            f"approx.input_size = 4, approx.output_size = {body.outputs}}} {{",
            "func.func @eval() attributes",
            "{kernel.arguments = {input = tensor<4xf64>},",
            f"kernel.results = {{output = tensor<{body.outputs}xf64>}}}} {{",
            "kernel.map <1x1xf64> : () -> () {",
            *body.lines,
            "kernel.yield\n}\nreturn\n}\n}\n",
        ]
    )


def inputs():
    return [[*a, *b] for a, b in itertools.product(FRACTIONS, repeat=2)]
