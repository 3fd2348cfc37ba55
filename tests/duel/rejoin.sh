#!/usr/bin/env bash
# Kills one of two processes in mid-match, and starts it again. The cases run side by side, since
# each mostly waits for a timeout.
set -euo pipefail
tool=$1 duel=$2
folder=$(mktemp -d)
cd "$folder"
# shellcheck disable=SC2046  # One word for each process.
stop_jobs() { kill $(jobs -pr) 2>/dev/null || true; }
trap 'stop_jobs; wait; tail -n 20 ./*.log; rm -rf "$folder"' EXIT

# last_word LOG PATTERN waits for a line, and prints its last word.
last_word() {
  for _ in $(seq 600); do
    if grep -s -m 1 "$2" "$1.log" | awk '{ print $NF }'; then return; fi
    sleep 0.05
  done
  return 1
}

# crash PROCESS LOG, once it has played for a while.
crash() {
  last_word "$2" '^frame 6' >/dev/null
  kill -KILL "$1"
}

# check_rejoined SURVIVOR_LOG REJOINER_LOG
check_rejoined() {
  grep -q '^Waiting .* to rejoin' "$1.log"
  grep -q 'joined the match' "$1.log"
  grep -q 'sent us the game.s state' "$2.log"
  [ -z "$(grep '%$' "$2.log" | uniq -d)" ]
  [ "$(grep '^final checksum' "$1.log" | tail -n 1)" = "$(grep '^final checksum' "$2.log" | tail -n 1)" ]
}

both=(--quick --speed 3 --round-trip 20 --loss 2)
direct=("${both[@]}" --key-file key --wait-for-rejoin 60)

guest_returns_from_another_port() {
  "$duel" "${direct[@]}" --bind 127.0.0.1:0 --record stayed.rbk >a-host.log 2>&1 &
  local host=$! guest=("${direct[@]}" --bind 127.0.0.1:0 --slot 1)
  guest+=(--peer "$(last_word a-host listening)")
  "$duel" "${guest[@]}" >a-guest.log 2>&1 &
  crash $! a-guest
  "$duel" "${guest[@]}" --rejoin --record rejoined.rbk >a-again.log 2>&1
  wait "$host"
  check_rejoined a-host a-again
  "$duel" --replay stayed.rbk
  "$duel" --replay rejoined.rbk
}

host_returns_on_its_port() {
  "$duel" "${direct[@]}" --bind 127.0.0.1:0 >b-host.log 2>&1 &
  local host=$! address
  address=$(last_word b-host listening)
  "$duel" "${direct[@]}" --bind 127.0.0.1:0 --slot 1 --peer "$address" >b-guest.log 2>&1 &
  local survivor=$!
  crash "$host" b-host
  wait "$host" || true # Until its port is free.
  "$duel" "${direct[@]}" --bind "$address" --rejoin >b-again.log 2>&1
  wait "$survivor"
  check_rejoined b-guest b-again
}

guest_returns_to_a_room() {
  "$tool" relay --listen 127.0.0.1:0 >c-relay.log 2>&1 &
  local room=("${both[@]}" --bind 127.0.0.1:0 --relay "$(last_word c-relay listening)")
  "$duel" "${room[@]}" --wait-for-rejoin 60 >c-host.log 2>&1 &
  local host=$!
  room+=(--identity identity.key --invite "$(last_word c-host invite:)")
  "$duel" "${room[@]}" >c-guest.log 2>&1 &
  crash $! c-guest
  "$duel" "${room[@]}" >c-again.log 2>&1
  wait "$host"
  check_rejoined c-host c-again
}

guest_never_returns() {
  local impatient=("${both[@]}" --key-file key --wait-for-rejoin 1 --bind 127.0.0.1:0) status=0
  "$duel" "${impatient[@]}" >d-host.log 2>&1 &
  local host=$!
  "$duel" "${impatient[@]}" --slot 1 --peer "$(last_word d-host listening)" >d-guest.log 2>&1 &
  crash $! d-guest
  wait "$host" || status=$?
  [ "$status" = 1 ]
  grep -q '^Player 2 did not come back' d-host.log
}

"$tool" keygen pair >key
"$tool" keygen identity >identity.key
cases=()
for case in guest_returns_from_another_port host_returns_on_its_port guest_returns_to_a_room \
  guest_never_returns; do
  (
    trap stop_jobs EXIT
    "$case"
  ) &
  cases+=($!)
done
for case in "${cases[@]}"; do
  wait "$case"
done
