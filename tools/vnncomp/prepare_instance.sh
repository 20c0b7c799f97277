#!/usr/bin/env bash
# Compiles the model. It does not read the property.
# Usage: prepare_instance.sh v1 BENCHMARK MODEL.onnx PROPERTY.vnnlib
source "$(dirname "$0")/common.sh"
checkCall 4 "$@"
exec "$compiler" verify "$4" --network "$3" --prepare
