# shellcheck shell=bash disable=SC2154  # setup.sh sets $root and $jobs.
# Sourced after setup.sh: gets Emscripten, and builds the SDK with it in $wasm.

source "$root/scripts/lib/cross.sh"
wasm=$root/build/wasm

# An emcc that is already installed comes first.
need_emscripten() {
  local tools=$root/build/tools/emscripten
  command -v emcc >/dev/null && return
  if [ ! -f "$tools/complete" ]; then
    command -v micromamba >/dev/null ||
      fail "Missing: emcc. Install Emscripten 4, or micromamba, which gets it from conda-forge."
    echo "Missing: emcc. Installing it in $tools."
    rm -rf "$tools"
    quietly micromamba create --yes --prefix "$tools" --override-channels --channel conda-forge \
      emscripten=4.0.9
    # The optimiser that comes with it is too old for it.
    PATH=$tools/bin:$PATH quietly npm install --prefix "$tools/optimiser" binaryen@123
    touch "$tools/complete"
  fi
  mkdir -p "$tools/path"
  ln -sf "$tools"/bin/{emcc,em++,emar,emcmake,embuilder,node} "$tools/path"
  export PATH=$tools/path:$PATH EM_BINARYEN_ROOT=$tools/optimiser/node_modules/binaryen
}

# libsodium's own code for Emscripten gets randomness in a way that fails in an ES module. Without
# that macro it uses its portable generator, seeded by getentropy().
build_wasm_sodium() (
  fetch_debian_source libsodium "$1/source"
  cd "$1"/source/libsodium-*/src/libsodium || exit
  cp ../../builds/msvc/version.h include/sodium
  find . -name '*.c' -print0 | xargs -0 -n 32 -P "$jobs" emcc -c -Os -w -Iinclude/sodium \
    -fno-strict-aliasing -fno-strict-overflow -DCONFIGURED=1 -DNATIVE_LITTLE_ENDIAN \
    -DHAVE_{GETENTROPY,SYS_RANDOM_H,C_VARARRAYS}=1 -U__EMSCRIPTEN__ -DRANDOMBYTES_CUSTOM_IMPLEMENTATION \
    '-DRANDOMBYTES_DEFAULT_IMPLEMENTATION=&randombytes_internal_implementation' \
    -include sodium/randombytes_internal_random.h -Iinclude
  copy_into "$1/include" include/sodium include/sodium.h
  mkdir -p "$1/lib"
  emar rcs "$1/lib/libsodium.a" ./*.o
  rm -rf "$1/source"
)

# build_wasm small|tests [TARGET...] builds in $wasm/small or $wasm/tests. The first optimises for
# size across files, and links slowly; its -fno-lto keeps Emscripten's own libraries as they are.
build_wasm() {
  local prefix=$wasm/dependencies options=(-DROLLBACK_ASSERTIONS=ON -DCMAKE_CXX_FLAGS=-O1
    "-DCMAKE_EXE_LINKER_FLAGS=-sNODERAWFS -sEXIT_RUNTIME -sSTACK_SIZE=8MB -sALLOW_MEMORY_GROWTH")
  [ "$1" = tests ] || options=(-DROLLBACK_NO_EXCEPTIONS=ON -DROLLBACK_BUILD_TESTS=OFF
    "-DCMAKE_CXX_FLAGS=-Oz -DNDEBUG -flto" -DCMAKE_EXE_LINKER_FLAGS=-fno-lto)
  need_emscripten
  install_dependencies
  if [ ! -f "$prefix/complete" ]; then
    rm -rf "$prefix"
    build_wasm_sodium "$prefix"
    add_core_dependencies "$prefix" emar emcc -Os
    touch "$prefix/complete"
  fi
  [ -f "$wasm/$1/build.ninja" ] ||
    quietly emcmake cmake -S "$root" -B "$wasm/$1" -G Ninja -DCMAKE_FIND_ROOT_PATH="$prefix" \
      -DCMAKE_PREFIX_PATH=/ -DCMAKE_BUILD_TYPE=Wasm -DROLLBACK_WARNINGS_AS_ERRORS=ON \
      -DROLLBACK_INSTALL=OFF "${options[@]}"
  quietly cmake --build "$wasm/$1" --parallel "$jobs" ${2:+--target "${@:2}"}
}
