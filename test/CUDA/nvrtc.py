#!/usr/bin/python3
"""Compiles every kernel of some modules with the real NVRTC, and fails if one spills registers."""

import argparse
import ctypes
import re
import subprocess
import sys
import time
from pathlib import Path


def load(installed):
    """`installed` is where tools/setup-nvrtc puts it if the machine has none."""
    for library in sorted(installed.glob("nvidia/*/lib/libnvrtc-builtins.so.*")):
        ctypes.CDLL(str(library))
        return ctypes.CDLL(str(library.with_name("libnvrtc.so.13")))
    try:
        return ctypes.CDLL("libnvrtc.so.13")
    except OSError:
        sys.exit("NVRTC 13 is missing. Run tools/setup-nvrtc")


def compile_log(nvrtc, source, architecture):
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"approx.cu", 0, None, None) == 0
    options = [f"--gpu-architecture={architecture}", "--fmad=false", "--ptxas-options=-v"]
    words = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    status = nvrtc.nvrtcCompileProgram(program, len(words), words)
    assert nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size)) == 0
    log = ctypes.create_string_buffer(size.value)
    assert nvrtc.nvrtcGetProgramLog(program, log) == 0
    assert status == 0, log.value.decode()
    assert nvrtc.nvrtcDestroyProgram(ctypes.byref(program)) == 0
    return log.value.decode()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture", help="such as sm_90")
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--compiler", type=Path, default="build/bin/approx-opt")
    parser.add_argument("--installed", type=Path, default="build/nvrtc")
    arguments = parser.parse_args()
    nvrtc = load(arguments.installed)
    for model in arguments.models:
        emit = [arguments.compiler, model, "--emit=cuda"]
        source = model.read_bytes() if model.suffix == ".cu" else subprocess.check_output(emit)
        began = time.monotonic()
        log = compile_log(nvrtc, source, arguments.architecture)
        spills = re.findall(r"properties for (\w+)\n.* (\d+) bytes spill stores", log)
        assert len(spills) >= source.count(b"__global__") > 0, log
        assert not (spilling := [name for name, size in spills if size != "0"]), spilling
        most = max(map(int, re.findall(r"Used (\d+) registers", log)))
        seconds = time.monotonic() - began
        print(f"{model.name}: {len(spills)} kernels, {most} registers at most, {seconds:.1f} s")


if __name__ == "__main__":
    main()
