# shellcheck shell=bash disable=SC2154  # setup.sh sets $root.
# Sourced by the scripts that cross-compile: gives each system a folder of dependencies.

work=$root/build/portability

# copy_into FOLDER PATH...
copy_into() {
  mkdir -p "$1"
  cp -R "${@:2}" "$1"
}

# add_core_dependencies PREFIX ARCHIVER COMPILER [FLAG...]. With /usr/include on its path, a cross compiler
# would take the host's C library too, so the portable headers are copied out of it.
add_core_dependencies() {
  copy_into "$1/include" /usr/include/xxhash.h /usr/include/doctest
  copy_into "$1/lib/cmake" /usr/lib/cmake/doctest
  sed -i "s#\"/usr\"#\"$1\"#" "$1/lib/cmake/doctest/doctestTargets.cmake"
  "$3" -O2 -fPIC "${@:4}" -DXXH_STATIC_LINKING_ONLY -DXXH_IMPLEMENTATION -c -x c "$1/include/xxhash.h" \
    -o "$1/xxhash.o"
  "$2" rcs "$1/lib/libxxhash.a" "$1/xxhash.o"
}

# fetch_debian_source PACKAGE FOLDER unpacks it there, with Debian's security patches. It has its own
# list of sources, so the system's stays as it is.
fetch_debian_source() {
  local mirror options=(-qq -o "Dir::Etc::SourceList=$2/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$2/lists" -o "Dir::Cache=$2/cache" -o "APT::Sandbox::User=$(id -un)")
  need dpkg-source dpkg-dev
  # shellcheck disable=SC2016  # apt fills in these fields.
  mirror=$(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
  [ -n "$mirror" ] || fail "apt knows no mirror of Debian. Run apt-get update."
  mkdir -p "$2/lists/partial"
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror main" >"$2/sources.list"
  apt-get "${options[@]}" update
  (cd "$2" && quietly apt-get "${options[@]}" source "$1")
}

# A static libsodium, which Debian has only for Linux. It is the portable C code, without SIMD.
build_windows_sodium() (
  fetch_debian_source libsodium "$1/source"
  cd "$1"/source/libsodium-*/src/libsodium || exit
  cp ../../builds/msvc/version.h include/sodium
  find . -name '*.c' -print0 | xargs -0 -n 16 -P "$jobs" x86_64-w64-mingw32-gcc-posix -c -O2 -w \
    -fno-strict-aliasing -fno-strict-overflow -Iinclude/sodium -DCONFIGURED=1 -DSODIUM_STATIC \
    -DNATIVE_LITTLE_ENDIAN -DHAVE_{TI_MODE,INLINE_ASM,C_VARARRAYS,ATOMIC_OPS,GCC_MEMORY_FENCES}=1
  copy_into "$1/include" include/sodium include/sodium.h
  mkdir -p "$1/lib"
  x86_64-w64-mingw32-ar rcs "$1/lib/libsodium.a" ./*.o
  rm -rf "$1/source"
)

add_windows_sodium() {
  if [ -n "${ROLLBACK_WINDOWS_SODIUM:-}" ]; then
    copy_into "$1" "$ROLLBACK_WINDOWS_SODIUM"/{include,lib,bin}
  else
    build_windows_sodium "$1"
  fi
}

# prepare_dependencies SYSTEM fills $work/SYSTEM-dependencies, once.
prepare_dependencies() {
  local prefix=$work/$1-dependencies
  [ ! -f "$prefix/complete" ] || return 0
  rm -rf "$prefix"
  if [ "$1" = windows ]; then
    add_windows_sodium "$prefix"
    add_core_dependencies "$prefix" x86_64-w64-mingw32-ar x86_64-w64-mingw32-gcc-posix
    copy_into "$prefix/include" /usr/include/{asio,asio.hpp,CLI,enet,nlohmann,utf8cpp}
    copy_into "$prefix/share/cmake" /usr/share/cmake/{CLI11,nlohmann_json}
  else
    add_core_dependencies "$prefix" "$1-linux-gnu-ar" "$1-linux-gnu-gcc"
  fi
  touch "$prefix/complete"
}
