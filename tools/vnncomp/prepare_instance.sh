#!/usr/bin/env bash
# Compiles the models. Of the property, it reads only the declarations.
# Usage: prepare_instance.sh v1 BENCHMARK MODEL.onnx PROPERTY.vnnlib
source "$(dirname "$0")/common.sh"
checkCall 4 "$@"
readNetworks "$3"
exec "$compiler" verify "$4" "${networks[@]}" --prepare
