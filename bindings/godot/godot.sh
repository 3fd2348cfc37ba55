# shellcheck shell=bash disable=SC2154  # setup.sh sets $root.
# Sourced after scripts/lib/setup.sh. It gives the other scripts a `godot` command.

godot_work=$root/build/godot
PATH=$PATH:$godot_work/bin  # One that is already installed comes first.

# Debian 12 has no Godot 4. That of Debian testing runs outside its chroot too, with its libraries.
need_godot() {
  if ! godot --version >/dev/null 2>&1; then
    local system=$root/build/debian-testing
    local libraries=$system/usr/lib/x86_64-linux-gnu
    echo "Missing: godot. Taking it from Debian testing."
    [ -x "$system/usr/bin/godot" ] || quietly "$root/scripts/debian-testing" \
      bash -c 'source scripts/lib/setup.sh && apt_install godot'
    mkdir -p "$godot_work/bin"
    printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' \
      "$libraries/ld-linux-x86-64.so.2" "$libraries:$libraries/pulseaudio" \
      "$system/usr/bin/godot" >"$godot_work/bin/godot"
    chmod +x "$godot_work/bin/godot"
  fi
  [[ $(godot --version) =~ ^4\.([5-9]|[1-9][0-9]) ]] ||
    fail "The addon needs Godot 4.5 or later, and the godot on PATH is $(godot --version)."
}

# Runs Godot with no window, and keeps it away from the user's own settings and saves.
headless_godot() {
  XDG_CONFIG_HOME=$godot_work/home XDG_DATA_HOME=$godot_work/home XDG_CACHE_HOME=$godot_work/home \
    timeout --foreground 300 godot --headless "$@"
}
