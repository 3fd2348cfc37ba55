#!/usr/bin/env bash
# Runs retro on the test core, as a user would. The cases run side by side, since most of them wait.
source "$(dirname "$0")/../../scripts/lib/setup.sh"
source "$root/scripts/lib/duel.sh"
tool=$1 retro=$2 core=$3
folder=$(mktemp -d)
cd "$folder"
export TMPDIR=$folder # A killed retro leaves a folder behind.
trap 'stop_jobs; wait; tail -n 20 ./*.log; rm -rf "$folder"' EXIT

for habit in plain other forgetful stateless unloadable unsavable; do echo $habit >$habit.txt; done
play=("$retro" "$core" plain.txt --headless)

# ends_with STATUS TEXT COMMAND...
ends_with() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output == *"$2"* ]] || fail "Expected $1 and '$2', but got $status: $output"
}

final() { reported "$1.log" 'final memory: ' | grep .; }

offline() {
  "${play[@]}" --bot 1 --frames 400 --record local.rbk >local.log
  ends_with 0 "$(final local)" "${play[@]}" --replay local.rbk
  ends_with 1 'ended: desynced' "${play[@]}" --replay local.rbk --corrupt-at 100
  ends_with 0 'found nothing in 600 frames' "${play[@]}" --synctest
  ends_with 1 'core' "${play[@]}" --synctest --check state
  ends_with 1 'memory_hash' "$retro" "$core" forgetful.txt --headless --synctest
  ends_with 0 'sound: ' env SDL_VIDEODRIVER=dummy SDL_AUDIODRIVER=dummy SDL_RENDER_DRIVER=software \
    "$retro" "$core" plain.txt --frames 10
}

mistakes() {
  ends_with 2 'cannot read the core "none.so"' "$retro" none.so plain.txt
  ends_with 2 'cannot read the game "none.txt"' "$retro" "$core" none.txt
  ends_with 2 'is not a libretro core' "$retro" plain.txt "$core"
  ends_with 2 'files of these kinds: txt' "$retro" "$core" unloadable.txt
  ends_with 2 'has no savestates' "$retro" "$core" stateless.txt
  ends_with 2 'could not save' "$retro" "$core" unsavable.txt --headless
  ends_with 2 'as a savestate' "${play[@]}" --state other.txt
  ends_with 2 'give --record a new name' "${play[@]}" --record other.txt
  ends_with 2 'the folder for "none/a.rbk"' "${play[@]}" --record none/a.rbk
}

# A guest desyncs and is repaired, crashes and comes back, while someone watches.
online() {
  "$tool" relay --listen 127.0.0.1:0 >relay.log 2>&1 &
  local relay room=(--round-trip 20 --loss 2) host guest watcher
  relay=$(await_report $! relay.log '.*listening on ')
  "${play[@]}" "${room[@]}" --relay "$relay" --bot 1 --record host.rbk >host.log 2>&1 &
  host=$!
  room+=(--invite "$(await_report $host host.log 'invite: ')")
  ends_with 2 'the host has another game' "$retro" "$core" other.txt --headless "${room[@]}"
  ends_with 2 'another core: Test core 1. Yours is Test core 2' \
    env TEST_CORE_VERSION=2 "${play[@]}" "${room[@]}"

  "$tool" keygen identity >me.key
  "${play[@]}" "${room[@]}" --bot 2 --identity me.key --corrupt-at 100 >guest.log 2>&1 &
  guest=$!
  await_report $guest guest.log '.*back in ' >/dev/null
  ends_with 2 'the host has another game' "$retro" "$core" other.txt --headless "${room[@]}" --watch
  "${play[@]}" "${room[@]}" --relay "$relay" --watch >watcher.log 2>&1 &
  watcher=$!
  kill -KILL $guest
  "${play[@]}" "${room[@]}" --bot 3 --identity me.key --record again.rbk >again.log 2>&1 &
  guest=$!
  until [ "$(reported again.log 'frame ' | wc -l)" -ge 5 ]; do
    kill -0 $guest
    sleep 0.05
  done
  kill $host
  wait $host
  wait $guest
  wait $watcher
  ends_with 0 'ended: finished' "${play[@]}" --replay host.rbk
  ends_with 0 "$(final again)" "${play[@]}" --replay again.rbk
  ends_with 2 'the replay has another game' "$retro" "$core" other.txt --headless --replay host.rbk
  [ -s host.rbk.incident ]
}

# The room's last place is for a guest who comes back after a crash.
crowd() {
  "$tool" relay --listen 127.0.0.1:0 >crowd-relay.log 2>&1 &
  local relay invite who
  relay=$(await_report $! crowd-relay.log '.*listening on ')
  "${play[@]}" --relay "$relay" >crowd-host.log 2>&1 &
  invite=$(await_report $! crowd-host.log 'invite: ')
  for who in guest watcher-{1..6}; do
    "${play[@]}" --invite "$invite" >"crowd-$who.log" 2>&1 &
    await_report $! "crowd-$who.log" 'frame ' >/dev/null
  done
  ends_with 2 'removed us' timeout 30 "${play[@]}" --invite "$invite" --watch
}

cases=()
for case in offline mistakes online crowd; do
  (
    trap stop_jobs EXIT
    "$case"
  ) &
  cases+=($!)
done
for case in "${cases[@]}"; do
  wait "$case"
done
