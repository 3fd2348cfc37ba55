#!/usr/bin/env bash
# matches.sh BIN TRANSPORT... plays duel over each transport, side by side. Run it in bad_network,
# with a round trip of 40 ms. A third process watches, and the guest is killed and rejoins.
source "$(dirname "$0")/../../scripts/lib/setup.sh"
source "$root/scripts/lib/duel.sh"
programs=$(cd "$1" && pwd)
folder=$(mktemp -d)
cd "$folder"
trap 'stop_jobs; wait; rm -rf "$folder"' EXIT

for who in host guest viewer; do
  "$programs/rollback" keygen identity >"$who"
  "$programs/rollback" keygen public <"$who" >"$who.public"
done

# start WHO LOG OPTION... leaves the process id in $!.
start() {
  : >"$2"
  "$programs/duel_headless" --transport "$transport" --quick --speed 2 --wait-for-rejoin 60 \
    --identity "../$1" "${@:3}" >"$2" 2>&1 &
}

play() {
  local host viewer address calls state figures
  start host host.log --peer-key "$(<../guest.public)" --spectator "$(<../viewer.public)"
  host=$!
  address=$(await_report "$host" host.log "listening on .*:")
  calls=(--peer "192.0.2.2:$address" --peer-key "$(<../host.public)")
  start viewer viewer.log "${calls[@]}" --watch
  viewer=$!
  start guest guest.log "${calls[@]}" --slot 1
  await_report $! guest.log "frame 6" >/dev/null
  kill -KILL $!
  wait $! 2>/dev/null || true
  start guest again.log "${calls[@]}" --slot 1 --rejoin
  if ! { wait $! && wait "$host" && wait "$viewer"; }; then
    fail "$transport: the match did not finish: $(tail ./*.log)"
  fi

  grep -q "joined the match" host.log || fail "$transport: nobody rejoined: $(tail ./*.log)"
  state=$(reported host.log "final state: ")
  [[ -n $state && $state == "$(reported again.log "final state: ")" &&
    $state == "$(reported viewer.log "final state: ")" ]] ||
    fail "$transport: the final states differ: $(tail ./*.log)"
  figures=$(reported host.log "transport: ")
  if [ "$transport" != udp ]; then
    [[ $figures =~ ^round\ trip\ ([0-9]+)\ ms.*queued$ && ${BASH_REMATCH[1]} -ge 39 ]] ||
      fail "$transport: it should report the round trip and its queue, but says '$figures'"
  fi
  echo "$transport: both players and the spectator ended in the same state${figures:+; $figures}."
}

matches=()
for transport in "${@:2}"; do
  mkdir "$transport"
  (
    trap stop_jobs EXIT
    cd "$transport"
    play
  ) &
  matches+=($!)
done
status=0
for match in "${matches[@]}"; do
  wait "$match" || status=1
done
exit "$status"
