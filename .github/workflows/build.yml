# Builds and tests on the systems that .ci/run cannot reach, as a new user would.
name: Build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  windows:
    name: MSVC, ${{ matrix.triplet }}, ${{ matrix.configuration }}
    runs-on: windows-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        configuration: [Release, Debug]
        triplet: [x64-windows, x64-windows-static-md]
    env:
      CONFIGURATION: ${{ matrix.configuration }}
      TRIPLET: ${{ matrix.triplet }}
    steps:
      - uses: actions/checkout@v4
      - name: Configure
        # With no preset and no build type, as Visual Studio's users do.
        run: >
          cmake -S . -B build/msvc -DROLLBACK_ASSERTIONS=ON
          --toolchain "$VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake"
          -DVCPKG_TARGET_TRIPLET="$TRIPLET" -DVCPKG_MANIFEST_FEATURES="enet;zstd;duel;bench"
      - name: Build
        run: cmake --build build/msvc --config "$CONFIGURATION" --parallel
      - name: Test
        run: >
          ctest --test-dir build/msvc --build-config "$CONFIGURATION" --parallel 4
          --output-on-failure --no-tests=error

  macos:
    name: macOS, Homebrew
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - name: Install the dependencies
        run: >
          brew install ninja libsodium asio enet xxhash zstd doctest google-benchmark cli11 libnice
          nlohmann-json utf8cpp pkgconf sdl2
      - run: scripts/demo
      - run: scripts/test

  linux:
    name: Linux, ${{ matrix.compiler }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        compiler: [g++, clang++]
    env:
      CXX: ${{ matrix.compiler }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/demo
      - run: scripts/test
