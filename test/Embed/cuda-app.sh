#!/usr/bin/env bash
# Builds examples/cuda-app with plain nvcc, and runs it with its kernels in the simulator.
# Usage: cuda-app.sh BUILD_FOLDER
set -euo pipefail
command -v nvcc >/dev/null || { echo "Skipped: nvcc is not installed"; exit 77; }
build=$1
examples=$(realpath "$(dirname "$0")/../../examples")
mkdir -p "$build/test/Embed/cuda-app" && cd "$build/test/Embed/cuda-app"

"$build/bin/approx-opt" "$examples/cruise/controller.onnx" --emit=cuda --analyses=bounds -o controller.cu
"$build/bin/approx-opt" "$examples/cruise/controller.onnx" --emit=cuda --analyses=eval -o second.cu
# Only PTX, since assembling it takes longer and no card will load it.
nvcc -arch=compute_80 -c "$examples/cuda-app/fleet.cu" controller.cu second.cu -I.
nvcc -arch=compute_80 fleet.o controller.o second.o -o fleet

# The simulated library lacks what only launches with <<<...>>> would call.
clang++-22 -fuse-ld=lld fleet.o controller.o "$build/simulator/libsimulated-cudart.so" -o simulated \
  -Wl,--unresolved-symbols=ignore-all,-rpath,"$build/simulator"
APPROX_SIMULATOR_SOURCE=controller.cu ./simulated | diff - <(printf 'car %s\n' \
  '0: proved brake' '1: proved hold' '2: proved accelerate')
