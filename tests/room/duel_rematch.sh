#!/usr/bin/env bash
# Two processes pick characters, play and rematch. The guest knows only the invite.
set -euo pipefail
tool=$1 duel=$2
folder=$(mktemp -d)
# shellcheck disable=SC2046  # One word for each process.
trap 'kill $(jobs -pr) 2>/dev/null || true; wait; tail -n 50 "$folder"/*; rm -rf "$folder"' EXIT

# first_line FILE PATTERN waits for a line, and prints its last word.
first_line() {
  for _ in $(seq 400); do
    if grep -m 1 "$2" "$folder/$1" | awk '{ print $NF }'; then return; fi
    sleep 0.05
  done
  return 1
}

touch "$folder/relay" "$folder/host"
"$tool" relay --listen 127.0.0.1:0 >"$folder/relay" 2>&1 &
relay=$!
address=$(first_line relay 127.0.0.1)
both=(--bind 127.0.0.1:0 --matches 2 --speed 6 --round-trip 20 --loss 2)
"$duel" "${both[@]}" --relay "$address" --character runner --quick >"$folder/host" 2>&1 &
host=$!
"$duel" "${both[@]}" --character brawler --invite "$(first_line host invite:)" >"$folder/guest" 2>&1
wait "$host"
kill "$relay"
wait "$relay"

summary() { grep '^match \|^final checksum' "$folder/$1"; }
[ "$(summary host)" = "$(summary guest)" ]
[ "$(summary host | grep -c 'runner against brawler')" = 2 ]
[ "$(summary host | sort -u | grep -c checksum)" = 2 ]
