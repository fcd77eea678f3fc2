#!/usr/bin/env bash
# Counts words on a one-machine Hadoop, resizes the cluster, and cleans up. Run by `make demo`.
set -euo pipefail
cd "$(dirname "$0")/.."

# Everything lives here, so no sandbox or cluster of the user's is touched.
scratch=$(mktemp -d)
export SANDBOX_DIR=$scratch/sandbox JSTORM_YARN_HOME=$scratch/home JSTORM_CLUSTER=demo PATH=$PWD/bin:$PATH
unset JSTORM_CONF_DIR
clean_up() {
  trap '' INT TERM
  printf '\nCleaning up.\n'
  scripts/sandbox.sh down
  rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# Prints the word count's progress until its acks have risen five times.
watch_counts() {
  local acks last rises=0 deadline=$((SECONDS + 90))
  last=$(cat "$scratch/acks" 2>/dev/null || echo 0)
  while ((rises < 5)); do
    ((SECONDS < deadline)) || { echo "The acks are not rising." >&2 && jstorm-yarn cluster events && exit 1; }
    acks=$(cat "$scratch/acks" 2>/dev/null || echo 0)
    if ((acks > last)); then
      printf '%6d lines acked  ' "$acks"
      cat "$scratch"/counts-*[0-9] 2>/dev/null | sort -k2nr -k1 | awk 'NR <= 5 {printf "  %s %d", $1, $2}' || true
      echo
      rises=$((rises + 1))
    fi
    last=$acks
    sleep 0.2
  done
}

show scripts/sandbox.sh up
eval "$(scripts/sandbox.sh env)"
show scripts/submit.sh demo -f examples/cluster.yaml
show jstorm-yarn jar examples/wordcount/target/wordcount.jar example.WordCount counts --output "$scratch"
watch_counts
show jstorm-yarn cluster resize demo +2
show jstorm-yarn cluster status demo
show jstorm-yarn cluster resize demo -2
watch_counts
show jstorm-yarn cluster destroy demo --yes
