#!/usr/bin/env bash
# Installs what is missing, builds into build/, and runs `build/tosavec ARGS`.
# `./tosavec.sh test [CTEST ARGS]` runs the tests instead, and `./tosavec.sh bench [ARGS]` the benchmark.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# Standard output is the command's alone.
{
  "$root/cmake/install-packages.sh" g++ cmake ninja-build clang libclang-rt-dev libhwy-dev \
    libflatbuffers-dev flatbuffers-compiler-dev nlohmann-json3-dev libcli11-dev libfmt-dev libtbb-dev \
    libxxhash-dev libpugixml-dev libzip-dev libgtest-dev libbenchmark-dev libmpfr-dev
  [[ ${1:-} != bench ]] || "$root/bench/install-peers.sh"
  [[ -f $root/build/CMakeCache.txt ]] || cmake -S "$root" --preset "${TOSAVEC_PRESET:-default}"
  # The fuzz targets take longer to build than all the rest, and only `fuzz` runs them. Once
  # they are there, they are kept up to date.
  targets=(tosavec)
  [[ ${1:-} != fuzz && ! -e $root/build/tosavec-fuzz-differential ]] || targets=(programs)
  if [[ ${1:-} == test ]]; then
    "$root/cmake/install-packages.sh" mlir-22-tools
    "$root/python/tests/install-tools.sh"
    grep -q '^TOSAVEC_PYTHON:BOOL=ON' "$root/build/CMakeCache.txt" ||
      cmake "$root/build" -DTOSAVEC_PYTHON=ON -DPython_EXECUTABLE="$root/build-python/bin/python"
    targets=(all)
  fi
  if [[ ${1:-} == bench ]]; then
    # Finds the peers, which an earlier build may have lacked.
    cmake "$root/build"
    targets=(tosavec-bench)
  fi
  cmake --build "$root/build" --parallel "$(nproc)" --target "${targets[@]}"
} >&2

if [[ ${1:-} == test ]]; then
  exec ctest --test-dir "$root/build" --parallel "$(nproc)" --output-on-failure --label-exclude peer "${@:2}"
fi
if [[ ${1:-} == bench ]]; then
  exec "$root/build/tosavec-bench" --benchmark_out="$root/build/bench.json" "${@:2}"
fi
exec "$root/build/tosavec" "$@"
