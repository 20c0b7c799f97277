"""Edits to dumped IR. Each fails if it finds nothing to change."""

import re
from functools import partial

CONSTANT = re.compile(r"(?<=arith\.constant )-?\d\.\d+(?:[eE][-+]?\d+)?(?= : f(?:32|64))")
#: Where a kernel begins, at any depth of `kernel.repeat`.
KERNEL = re.compile(r"^(?=.*\bkernel\.(?:map|contract) )", re.MULTILINE)
PROGRAM = re.compile(r'^  func\.func @"?([^"(]+)"?\(.*?^  }[^\n]*\n', re.MULTILINE | re.DOTALL)


def keep_programs(module, names):
    """Drops the other programs, which would only take time to compile."""
    return PROGRAM.sub(lambda found: found[0] if found[1] in ("eval", *names) else "", module)


def edit_parts(module, program, split, change, where):
    def edit_program(found):
        if found[1] != program:
            return found[0]
        head, *parts = split(found[0])
        return head + "".join(change(part) if where(part) else part for part in parts)

    edited = PROGRAM.sub(edit_program, module)
    if edited == module:
        raise RuntimeError(f"the edit changes nothing in @{program}")
    return edited


def edit_kernels(module, program, change, where):
    """Applies `change` to the text of the program's kernels that `where` accepts."""
    return edit_parts(module, program, KERNEL.split, change, where)


def edit_lines(module, program, pattern, change):
    """Applies `change` to the program's lines that match."""
    split = partial(str.splitlines, keepends=True)
    return edit_parts(module, program, split, change, re.compile(pattern).search)


def scale_constants(low, high, factor):
    """Scales the constants whose magnitude is in [low, high]."""

    def scaled(found):
        number = float(found[0])
        return f"{number * factor:.17e}" if low <= abs(number) <= high else found[0]

    return lambda kernel: CONSTANT.sub(scaled, kernel)


def add_attribute(name):
    """To an op that is written on one line, or whose region begins on it."""

    def added(line):
        head, colon, types = line.rpartition(" : ")
        return (
            (f"{head[:-1]}, {name}}}" if head.endswith("}") else f"{head} {{{name}}}")
            + colon
            + types
        )

    return added


def replace(pattern, replacement):
    return lambda kernel: re.sub(pattern, replacement, kernel)
