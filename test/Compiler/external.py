"""Writes an ONNX model, y = relu(x) * w, whose two weights are in the file named second.

Usage: external.py MODEL WEIGHTS FIRST SECOND
"""

import struct
import sys
from pathlib import Path


def message(*fields):
    """Protobuf's encoding of (number, value) pairs, in which every length and value is small."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += bytes([number << 3, value])
        else:
            body = value.encode() if isinstance(value, str) else value
            size = [len(body)] if len(body) < 128 else [len(body) % 128 + 128, len(body) // 128]
            data += bytes([number << 3 | 2, *size]) + body
    return data


def port(name):
    shape = message((1, message((1, 2))))
    return message((1, name), (2, message((1, message((1, 1), (2, shape))))))


model, weights, *values = sys.argv[1:]
location = message((1, "location"), (2, weights))
graph = message(
    (1, message((1, "x"), (2, "r"), (4, "Relu"))),
    (1, message((1, "r"), (1, "w"), (2, "y"), (4, "Mul"))),
    (5, message((1, 2), (2, 1), (8, "w"), (13, location), (14, 1))),
    (11, port("x")),
    (12, port("y")),
)
Path(model).write_bytes(message((1, 8), (7, graph), (8, message((2, 17)))))
Path(weights).write_bytes(struct.pack("<2f", *map(float, values)))
