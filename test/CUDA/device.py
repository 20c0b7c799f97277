#!/usr/bin/python3
"""Tests the runtime's CUDA device, and the simulator's power to find faults.

Usage: device.py CASES SIMULATOR COMPILER [UNITTEST_OPTION...]
"""

import contextlib
import ctypes
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import agree

FOLDER, SIMULATOR, COMPILER = (Path(word).resolve() for word in sys.argv[1:4])
CASES = agree.read_cases(FOLDER)
MEGABYTE = 1 << 20

NESTED_CALLS = """
#include "smooth.h"
static approx_verifier *verifier;
static int calls, answers;
static int count(void *context, const approx_bounds_result *result) { return !++answers; }
static void bound(int method, approx_options options) {
  const double center[12] = {0}, eps = 0.1;
  approx_bounds_request request = {.effort.method = method};
  request.region.center = (approx_array){center, APPROX_FLOAT64, 1, 12};
  request.region.eps = (approx_array){&eps, APPROX_FLOAT64, 1, 1};
  options.device = APPROX_DEVICE_CUDA;
  approx_bounds(verifier, &request, &options, count, 0, 0);
}
static int progress(void *context, int64_t done, int64_t total) {
  if (!calls++)
    bound(APPROX_METHOD_IBP, (approx_options){0});
  return 0;
}
int main(void) {
  approx_create(&smooth_module, &verifier, 0);
  bound(APPROX_METHOD_CROWN, (approx_options){.progress = progress});
  return answers != 2;
}
"""


def is_installed(library):
    with contextlib.suppress(OSError):
        return bool(ctypes.CDLL(library))
    return False


class Simulated(unittest.TestCase):
    def setUp(self):
        self.cache = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def environment(self, **settings):
        chosen = {f"APPROX_SIMULATOR_{name.upper()}": str(to) for name, to in settings.items()}
        folders = {"LD_LIBRARY_PATH": str(SIMULATOR), "XDG_CACHE_HOME": str(self.cache)}
        return os.environ | folders | chosen

    def agrees(self, name, *options, timeout=agree.SECONDS_TO_HANG, **settings):
        environment = self.environment(**settings)
        agree.check(FOLDER, CASES[name], *options, environment=environment, timeout=timeout)

    def start(self, name, *options, **settings):
        return agree.start(FOLDER, CASES[name], *options, environment=self.environment(**settings))

    def refuses(self, complaint, **settings):
        done = self.start("image-eval", "--device", "cuda", **settings)
        self.assertEqual((done.returncode, done.stdout), (3, ""))
        self.assertRegex(done.stderr, complaint)


class Missing(Simulated):
    @unittest.skipIf(is_installed("libcuda.so.1"), "this machine has a driver")
    def test_driver(self):
        done = agree.start(FOLDER, CASES["image-eval"], "--device", "cuda")
        self.assertEqual(done.returncode, 3)
        self.assertRegex(done.stderr, "no NVIDIA driver.*Install")

    def test_card(self):
        self.refuses("no GPU.*nvidia-smi", cards=0)

    @unittest.skipIf(is_installed("libnvrtc.so.12"), "this machine has NVRTC 12")
    def test_nvrtc_that_suits_the_driver(self):
        self.refuses("no NVRTC.*pip install nvidia-cuda-nvrtc-cu12", version=12040)

    @unittest.skipIf(is_installed("libnvrtc.so.12"), "this machine has NVRTC 12")
    def test_nvrtc_that_knows_an_old_card(self):
        self.refuses("no NVRTC.*sm_70.*nvidia-cuda-nvrtc-cu12", architecture=70)

    def test_recent_driver(self):
        self.refuses("driver is for CUDA 11", version=11080)


class Compilers(Simulated):
    def test_a_newer_card_gets_ptx(self):
        self.agrees("image-eval", architecture=120)
        (cached,) = self.cache.glob("approx/compiled/*")
        self.assertIn(b"// --gpu-architecture=compute_90", cached.read_bytes())

    def test_an_old_card_takes_the_older_nvrtc(self):
        source = self.cache / "old.c"
        source.write_text(
            "int nvrtcGetNumSupportedArchs(int *count) { *count = 1; return 0; }"
            "int nvrtcGetSupportedArchs(int *known) { *known = 70; return 0; }"
        )
        older = [f"-L{SIMULATOR}", "-Wl,--no-as-needed", "-lnvrtc", "-o", "libnvrtc.so.12"]
        subprocess.run(["cc", "-shared", "-fPIC", source, *older], cwd=self.cache, check=True)
        search = {"LD_LIBRARY_PATH": f"{SIMULATOR}:{self.cache}"}
        environment = self.environment(architecture=70) | search
        agree.check(FOLDER, CASES["image-eval"], environment=environment)

    def test_a_timeout_counts_compiling(self):
        words = ["--device", "cuda", "--timeout", "0.1"]
        done = self.start("image-above", *words, nvrtc_milliseconds=300)
        for record in agree.records(done):
            self.assertEqual((set(record["lower"]), set(record["upper"])), ({0}, {1}))

    def test_a_callback_may_call_again_while_a_program_compiles(self):
        emit = ["--emit=library", "--analyses=bounds", "-o", "libsmooth.a"]
        subprocess.run([COMPILER, FOLDER / "smooth.mlir", *emit], cwd=self.cache, check=True)
        (self.cache / "nested.c").write_text(NESTED_CALLS)
        subprocess.run(["cc", "nested.c", "libsmooth.a", "-lm"], cwd=self.cache, check=True)
        environment = self.environment(nvrtc_milliseconds=500)
        done = subprocess.run(self.cache / "a.out", env=environment, timeout=agree.SECONDS_TO_HANG)
        self.assertEqual(done.returncode, 0)


class Failures(Simulated):
    def test_a_failed_kernel_gives_no_answer(self):
        self.refuses("the GPU failed", failing_launch=3)

    def test_a_failed_compilation_gives_no_answer(self):
        self.refuses("NVRTC failed", nvrtc_status=6)

    def test_a_stopped_call_proves_nothing(self):
        done = self.start("image-above", "--device", "cuda", "--timeout", "1e-9")
        for record in agree.records(done):
            self.assertEqual((set(record["lower"]), set(record["upper"])), ({0}, {1}))


class Memory(Simulated):
    def test_segments_are_cut_to_fit(self):
        self.agrees("image-above", memory=MEGABYTE // 4)
        done = self.start("image-above", "--device", "cuda", memory=MEGABYTE // 4)
        self.assertGreater(max(record["runs"] for record in agree.records(done)), 2)

    def test_back_substitution_is_cut_to_fit(self):
        self.agrees("residual-crown-f64", memory=3 * MEGABYTE // 4)

    def test_refused_allocations_halve_the_work(self):
        self.agrees("image-above", memory=1024 * MEGABYTE, taken=1023 * MEGABYTE)

    def test_no_room_for_one_query(self):
        self.refuses("no room|too little free memory", taken=1 << 40)

    def test_a_large_card_shares_rows_among_more_blocks(self):
        self.agrees("image-above", multiprocessors=16, seed=2)


class Cache(Simulated):
    def test_a_cached_program_is_not_compiled_again(self):
        self.agrees("image-eval")
        self.agrees("image-eval", nvrtc_status=6)

    def test_only_the_program_asked_for_is_compiled(self):
        self.agrees("image-eval")
        (cached,) = self.cache.glob("approx/compiled/*")
        self.assertNotIn(b"merge_count", cached.read_bytes())

    def test_a_damaged_file_is_replaced(self):
        self.agrees("image-eval")
        (cached,) = self.cache.glob("approx/compiled/*")
        whole = cached.read_bytes()
        head, _, tail = whole.rpartition(b"ieee::add")
        for damaged in (b"", whole[:-100], head + b"ieee::sub" + tail):
            cached.write_bytes(damaged)
            self.agrees("image-eval")
            self.assertEqual(cached.read_bytes(), whole)

    def test_the_real_nvrtc_leaves_a_cubin(self):
        """The simulated driver cannot load it, but everything before that is real."""
        (self.cache / "libcuda.so.1").symlink_to(SIMULATOR / "libcuda.so.1")
        folders = [self.cache, *SIMULATOR.parent.glob("nvrtc/nvidia/*/lib")]
        search = ":".join([*map(str, folders), os.environ.get("LD_LIBRARY_PATH", "")]).rstrip(":")
        environment = self.environment() | {"LD_LIBRARY_PATH": search}
        done = agree.start(FOLDER, CASES["image-eval"], "--device", "cuda", environment=environment)
        self.assertIn("failed in cuModuleLoadData", done.stderr)
        (cached,) = self.cache.glob("approx/compiled/*")
        self.assertIn(b"\x7fELF", cached.read_bytes())

    def test_a_folder_that_cannot_be_made_is_harmless(self):
        (self.cache / "approx").touch()
        self.agrees("image-eval")


class Auto(Simulated):
    def devices(self, *options, **settings):
        done = self.start(*options, **settings)
        return {record["device"] for record in agree.records(done)}

    def test_even_a_large_job_stays_on_the_cpu(self):
        words = [*CASES["residual-alpha-crown-f32"]["words"][:-2], "--steps", "100000"]
        CASES["long"] = {"verifier": "residual", "words": words}
        options = ["long", "--threads", "1", "--timeout", "1e-9"]
        self.assertEqual(self.devices(*options), {"cpu"})
        self.assertEqual(self.devices(*options, "--device", "cuda"), {"cuda"})


class RealCompiler(Simulated):
    def outputs(self, name):
        return [agree.numbers(r) for r in agree.records(self.start(name, "--device", "cuda"))]

    def test_an_edit_to_the_ir_changes_the_result(self):
        self.assertNotEqual(self.outputs("image-eval"), self.outputs("edited-eval"))

    def test_fusion_saves_launches(self):
        def launches(*options):
            return cuda_source("--analyses=segment", *options).count("<<<")

        self.assertLess(launches(), launches("--no-fuse"))


def cuda_source(*options):
    command = [COMPILER, FOLDER / "image.mlir", "--emit=cuda", *options]
    return subprocess.check_output(command, text=True)


class Faults(Simulated):
    def environment(self, **settings):
        return super().environment(races=1, **settings)

    def test_there_is_no_race(self):
        for name in ["wide-crown", "wide-ibp", "smooth-batch", "residual-alpha-crown-f32"]:
            self.agrees(name)

    def finds(self, complaint, sound, faulty):
        planted = {"replace": sound, "with": faulty}
        done = self.start("wide-crown", "--device", "cuda", **planted)
        self.assertIn(complaint, done.stderr)

    def test_a_tally_must_be_atomic(self):
        self.finds("a race", "atomicAdd(tallyOf(column, row), ", "*tallyOf(column, row) += (")

    def test_two_blocks_must_not_write_one_list(self):
        self.finds("a race between two blocks", "if (leads)\n", "if (true)\n")

    def test_an_access_must_be_aligned(self):
        self.finds("misaligned", "arena + range.entries", "arena + range.entries + 2")

    def test_no_barrier_can_be_left_out(self):
        names = ["residual-crown-f64", "image-label"]
        for name in names:  # So that a timeout below cannot be the compiler's.
            self.agrees(name)
        lines = cuda_source("--analyses=segment").splitlines()
        barriers = [at for at, line in enumerate(lines, 1) if "__syncthreads" in line]
        self.assertTrue(barriers)
        for line in barriers:
            faults = (AssertionError, subprocess.TimeoutExpired)
            with self.subTest(line=line), self.assertRaises(faults):
                for name in names:
                    self.agrees(name, timeout=20, skip_barrier=line)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
