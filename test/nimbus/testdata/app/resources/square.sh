#!/usr/bin/env bash
# A multilang bolt. Each message is a line of JSON, and then a line "end".
set -euo pipefail

receive() { read -r message && read -r _; }
send() { printf '%s\nend\n' "$1"; }
field() { [[ $message =~ \"$1\":[[\"]*([^]\",]*) ]] && echo "${BASH_REMATCH[1]//\\/}"; }

receive
: >"$(field pidDir)/$$"
send "{\"pid\":$$}"
while receive; do
  if [[ $(field stream) == __heartbeat ]]; then
    send '{"command":"sync"}'
    continue
  fi
  id=$(field id) number=$(field tuple)
  send "{\"command\":\"emit\",\"anchors\":[\"$id\"],\"tuple\":[$((number * number))],\"need_task_ids\":false}"
  send "{\"command\":\"ack\",\"id\":\"$id\"}"
done
