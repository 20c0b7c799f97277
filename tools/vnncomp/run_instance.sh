#!/usr/bin/env bash
# Usage: run_instance.sh v1 BENCHMARK MODEL.onnx PROPERTY.vnnlib RESULT TIMEOUT
source "$(dirname "$0")/common.sh"
checkCall 6 "$@"
# It stays if the verifier gives no verdict. Any file but an earlier result might be an input.
if [[ ! -s $5 || $(head -n 1 "$5" | tr -d '\0') =~ ^(sat|unsat|unknown|timeout|error)$ ]]; then
  echo error >"$5"
fi
readNetworks "$3"
exec "$compiler" verify "$4" "${networks[@]}" --timeout "$6" --result "$5" >/dev/null
