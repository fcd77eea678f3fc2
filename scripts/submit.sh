#!/usr/bin/env bash
# Starts a JStorm cluster on YARN. Takes the arguments of `jstorm-yarn cluster start`.
set -euo pipefail
program=$(dirname "$(realpath "$0")")/../bin/jstorm-yarn
[[ -x $program ]] || program=$(command -v jstorm-yarn) || {
  echo "submit.sh: there is no jstorm-yarn in bin/ or on PATH; run: make build" >&2
  exit 1
}
exec "$program" cluster start "$@"
