#!/usr/bin/env bash
# Usage: install_tool.sh v1
source "$(dirname "$0")/common.sh"
checkCall 1 "$@"
"$root/tools/build" approx-opt
