#!/usr/bin/env bash
# Eight copies of the lobby example play. Then the host quits, and a newcomer uses its invite.
source "$(dirname "$0")/../../scripts/lib/setup.sh"
source "$root/scripts/lib/duel.sh"
tool=$1 lobby=$2
folder=$(mktemp -d)
cd "$folder"
trap 'stop_jobs; wait; tail -n 20 ./*.log; rm -rf "$folder"' EXIT

# await_result MEMBER N waits until that member has seen N matches to their end.
await_result() {
  until [ "$(grep -c 'won by' "$1.log")" -ge "$2" ]; do
    kill -0 "${members[$1]}" || fail "Member $1 has stopped"
    sleep 0.05
  done
}

enter() {
  : >"$1.log"
  "$lobby" "${@:2}" >"$1.log" 2>&1 &
  members[$1]=$!
}

: >relay.log
"$tool" relay --listen 127.0.0.1:0 >relay.log 2>&1 &
relay=$(await_report $! relay.log '.*listening on ')
members=()
enter 0 host "$relay"
invite=$(await_report $! 0.log 'invite: ')
for member in {1..7}; do enter "$member" join "$invite"; done
for member in {0..7}; do await_result "$member" 3; done

kill "${members[0]}"
wait "${members[0]}"
enter 8 join "$invite"
await_result 8 2
last=$(grep 'won by' 8.log | tail -n 1)
for member in {1..7}; do await_report "${members[member]}" "$member.log" "${last%%:*}: " >/dev/null; done

# A line is "match N: A against B, won by C". All must agree on each, and each winner must stay.
grep -h 'won by' ./[0-8].log | tr -d ':,' | sort -k2,2n -k3 | uniq | awk \
  -v host="$(reported 0.log 'you are: ' | tr -d :)" '
  function fail(why) { print why ": " $0; failed = 1 }
  $2 == number { fail("Two results") }
  $2 == number + 1 && number && winner != host && $3 != winner { fail("The winner did not stay") }
  { number = $2; winner = $8; players += !seen[$3]++ + !seen[$5]++ }
  END { if (players < 5) fail("Too few had a turn"); exit failed }'
