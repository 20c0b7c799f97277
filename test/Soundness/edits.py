"""Edits to dumped `kernel` IR. Each fails if it finds nothing to change."""

import re

CONSTANT = re.compile(r"(?<=arith\.constant )-?\d\.\d+(?:[eE][-+]?\d+)?(?= : f(?:32|64))")
#: Where a kernel begins, at any depth of `kernel.repeat`.
KERNEL = re.compile(r"^(?=.*\bkernel\.(?:map|contract) )", re.MULTILINE)
PROGRAM = re.compile(r'^  func\.func @"?([^"(]+)"?\(.*?^  }\n', re.MULTILINE | re.DOTALL)


def keep_programs(module, names):
    """Drops the other programs, which would only take time to compile."""
    return PROGRAM.sub(lambda found: found[0] if found[1] in ("eval", *names) else "", module)


def edit(module, program, change, where=lambda kernel: True):
    """Applies `change` to the text of the program's kernels that `where` accepts."""

    def edit_program(found):
        if found[1] != program:
            return found[0]
        head, *kernels = KERNEL.split(found[0])
        return head + "".join(change(kernel) if where(kernel) else kernel for kernel in kernels)

    edited = PROGRAM.sub(edit_program, module)
    if edited == module:
        raise RuntimeError(f"the edit changes nothing in @{program}")
    return edited


def scale_constants(low, high, factor):
    """Scales the constants whose magnitude is in [low, high]."""

    def scaled(found):
        number = float(found[0])
        return f"{number * factor:.17e}" if low <= abs(number) <= high else found[0]

    return lambda kernel: CONSTANT.sub(scaled, kernel)


def replace(pattern, replacement):
    return lambda kernel: re.sub(pattern, replacement, kernel)
