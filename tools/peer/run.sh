#!/usr/bin/env bash
# run.sh TOSAVEC FOLDER: compares tosavec with Arm's tosa-tools, whose environment must be active.
set -euo pipefail
tosavec=$1 folder=$2
here=$(dirname "${BASH_SOURCE[0]}")

if [[ ! -d $folder/peer ]]; then
  # The peer's generator has no tests for the others.
  operators=$("$tosavec" list ops | tr '[:upper:]' '[:lower:]' | grep -vE '^(custom|const_shape|variable.*)$')
  # shellcheck disable=SC2086
  tosa_verif_conformance_generator -j "$(nproc)" --operators $operators --tosa-version 1.0.2 \
    --test-type both --output-type binary --build-directory "$folder/work" --output-directory "$folder/unfinished" \
    --extension tosa-ext-{bf16,controlflow,doubleround,dynamic,fft,fp8e4m3,fp8e5m2,inexactround,int16,int4,variable}
  mv "$folder/unfinished" "$folder/peer"
fi
"$tosavec" gen --graph-format tosa -o "$folder/ours"

python "$here/cross_check.py" "$tosavec" "$folder/peer" -j "$(nproc)"
python "$here/cross_check.py" "$tosavec" "$folder/ours" -j "$(nproc)"
python "$here/bound_edges.py" "$tosavec" "$folder/peer"
python "$here/bound_edges.py" "$tosavec" "$folder/ours/operators/image"
