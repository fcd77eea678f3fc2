#!/usr/bin/env bash
# Compiles the classes that workers are given against the published JStorm. Run by `make generate`.
set -euo pipefail
cd "$(dirname "$0")"
eval "$(../../../scripts/sandbox.sh env)"
javac --release 8 -Xlint:-options -g:source,lines -cp "$JSTORM_HOME/lib/*" -d . ./*.java
