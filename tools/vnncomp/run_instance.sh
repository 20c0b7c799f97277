#!/usr/bin/env bash
# Usage: run_instance.sh v1 BENCHMARK MODEL.onnx PROPERTY.vnnlib RESULT TIMEOUT
source "$(dirname "$0")/common.sh"
checkCall 6 "$@"
echo error >"$5" # It stays if the verifier gives no verdict.
exec "$compiler" verify "$4" --network "$3" --timeout "$6" --result "$5" >/dev/null
