# shellcheck shell=bash disable=SC2034  # The other scripts use these variables.
# Sourced by the other scripts: installs what is missing and builds. Works with bash 3.2.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build/release
bin=$build/bin
assertions=ON  # The demo and the tests share one build. What is measured has its own, without.
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2)}
window_package=libsdl2-dev  # For duel. A script that needs no window may empty it.

fail() {
  echo "$1" >&2
  exit 1
}

step() { printf '\n=== %s (at %d s)\n' "$1" "$SECONDS"; }

# Runs a command, and shows its output only if it fails. A function is not stopped by `set -e` here.
quietly() {
  local log status=0
  log=$(mktemp)
  "$@" >"$log" 2>&1 || status=$?
  [ "$status" = 0 ] || cat "$log" >&2
  rm -f "$log"
  return "$status"
}

# copy_checkout FOLDER copies the files as they are now, committed or not, without ignored ones.
copy_checkout() {
  git -C "$root" ls-files -z --cached --others --exclude-standard |
    tar -c -C "$root" --null --ignore-failed-read -T - | tar -x -C "$1"
}

# Installs those of the named Debian packages that are missing.
apt_install() {
  local missing=() package
  for package in "$@"; do
    if [ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
      missing+=("$package")
    fi
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Missing: ${missing[*]}. Installing with apt."
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
      echo "As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo "${as_root[@]}")
  fi
  # Two scripts may run side by side, and apt-get update does not wait for its lock.
  as_root+=(flock /var/lib/apt/lists)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 \
    "${missing[@]}" >/dev/null
  # CMake remembers what it did not find.
  rm -f "$root"/build/*/configured
}

# need COMMAND PACKAGE... installs the Debian packages, unless the command is already there.
need() {
  command -v "$1" >/dev/null && return
  command -v apt-get >/dev/null || fail "Missing: $1. Install it, then run this again."
  apt_install "${@:2}"
}

print_install_commands() {
  cat >&2 <<'TEXT'
Install what is missing, then run this again.
  Homebrew: brew install cmake ninja libsodium asio enet xxhash zstd doctest google-benchmark cli11 utf8cpp nlohmann-json libnice pkgconf sdl2
  vcpkg:    set VCPKG_ROOT, and vcpkg.json does the rest
CMake 3.21 and a C++20 compiler are needed too.
TEXT
}

install_dependencies() {
  if command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; then
    apt_install g++ cmake ninja-build libsodium-dev libasio-dev libxxhash-dev doctest-dev \
      libbenchmark-dev libcli11-dev libutfcpp-dev nlohmann-json3-dev libnice-dev libenet-dev \
      libzstd-dev liblua5.4-dev libmicrohttpd-dev libwebsockets-dev ${window_package:+"$window_package"}
  elif ! command -v cmake >/dev/null; then
    echo "Missing: cmake." >&2
    print_install_commands
    return 1
  fi
}

# Debian testing has these, and Debian 12 does not.
install_transports() {
  apt_install libgamenetworkingsockets-dev libngtcp2-dev libngtcp2-crypto-gnutls-dev libgnutls28-dev \
    python3-aioquic
}

configure() {
  # The preset alone, with which the libraries are installed, turns assertions off again.
  if [ -f "$build/configured" ] && grep -qs "^ROLLBACK_ASSERTIONS:.*=$assertions" "$build/CMakeCache.txt"; then
    return 0
  fi
  local options=(-B "$build" -DROLLBACK_REQUIRE_ALL=ON "-DROLLBACK_ASSERTIONS=$assertions")
  if [ ! -f "$build/CMakeCache.txt" ]; then
    # On Windows, CMake's own choice finds Visual Studio without a developer prompt.
    if command -v ninja >/dev/null && [ "${OS:-}" != Windows_NT ]; then
      options+=(-G Ninja)
    fi
    if [ -n "${VCPKG_ROOT:-}" ]; then
      options+=(--toolchain "$VCPKG_ROOT/scripts/buildsystems/vcpkg.cmake"
        "-DVCPKG_MANIFEST_FEATURES=enet;zstd;ice;bench;duel")
    fi
  fi
  if ! cmake -S "$root" --preset release --log-level=WARNING "${options[@]}"; then
    print_install_commands
    return 1
  fi
  touch "$build/configured"
}

# Builds the named targets, or all of them, into $bin.
build_targets() {
  install_dependencies
  mkdir -p "$build"
  {
    # Scripts that run side by side take turns here. macOS and Windows have no flock.
    ! command -v flock >/dev/null || flock 9
    configure && cmake --build "$build" --config Release --parallel "$jobs" ${1:+--target "$@"}
  } 9>"$build/lock"
}

# configure_sanitize OPTION... prepares build/sanitize, for the sanitizers and the fuzzers.
configure_sanitize() {
  install_dependencies
  ! command -v apt-get >/dev/null || apt_install clang-19 libclang-rt-19-dev llvm-19
  cmake -S "$root" --preset sanitize -G Ninja --log-level=WARNING "$@"
}
