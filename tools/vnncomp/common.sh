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
