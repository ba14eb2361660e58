#!/usr/bin/env bash
# Prints how many lines of executor/ and oracles/ a corpus runs, and leaves the rest in WORK/lines.txt.
#   tools/fuzz_coverage.sh BUILD CORPUS WORK
# Only Highway's portable target is counted: the others are included from a system header.
set -euo pipefail
shopt -s globstar
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$1 corpus=$2 work=$3
mkdir -p "$work"
ln -sfn "$root" "$work/tosavec"

flags=(-std=c++20 -w -ffp-contract=off -I "$work" -I "$root/include" -fprofile-instr-generate -fcoverage-mapping)
for source in "$root"/{executor,oracles}/**/*.cpp "$root/fuzz/differential_main.cpp"; do
  name=${source#"$root"/}
  object=$work/${name//\//-}.o
  [[ $object -nt $source ]] || clang++ "${flags[@]}" -c "$work/tosavec/$name" -o "$object"
done
clang++ "${flags[@]}" -fsanitize=fuzzer "$work"/*.o "$build"/libtosavec_{fuzz,harness,judge,implementations,generator,testcase,core}.a \
  -lfmt -ltbb -lhwy -lflatbuffers -lxxhash -lpugixml -lzip -o "$work/replay"

find "$corpus" -type f -print0 | LLVM_PROFILE_FILE=$work/run-%p.profraw xargs -0 "$work/replay" 2>/dev/null
llvm-profdata merge "$work"/run-*.profraw -o "$work/profile"
rm "$work"/run-*.profraw
view=("$work/replay" -instr-profile="$work/profile" -ignore-filename-regex='/(core|fuzz|generator|harness|include|testcase)/')
llvm-cov show -show-instantiations=false "${view[@]}" >"$work/lines.txt"
llvm-cov report "${view[@]}" | awk 'NF == 13 { print $1, $8, "lines,", $9, "missed,", $10 }'
