# What VNN-COMP's three scripts share.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
compiler=${APPROX_OPT:-$root/build/bin/approx-opt}

# checkCall COUNT ARGUMENT...
checkCall() {
  if (($# - 1 != $1)) || [[ $2 != v1 ]]; then
    sed -n 's/^# Usage/Usage/p' "$0" >&2
    exit 2
  fi
}

# readNetworks MODEL
# Sets `networks` to the compiler's options. Several are listed as [('f', 'a.onnx'), ('g', 'b.onnx')].
readNetworks() {
  local rest=$1 pair="\( *['\"]([^'\"]+)['\"] *, *['\"]([^'\"]+)['\"] *\)(.*)"
  networks=()
  while [[ $1 == \[*\] && $rest =~ $pair ]]; do
    networks+=(--network "${BASH_REMATCH[1]}=${BASH_REMATCH[2]}")
    rest=${BASH_REMATCH[3]}
  done
  ((${#networks[@]} > 0)) || networks=(--network "$1")
}
