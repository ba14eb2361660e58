#!/bin/sh
# Builds each part of a C suite for a Cortex-M3, runs it, and prints the log.
#
#   run-on-qemu.sh EXPORTED_FOLDER [COMPILER_OPTION...] > board.log
set -eu
here=$(dirname "$0")
suite=$1
shift
image=$(mktemp)
trap 'rm -f "$image"' EXIT

for part in "$suite"/part-*.c; do
  arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -std=c99 -O2 -ffreestanding -nostdlib "$@" \
    -I "$suite" -T "$here/cortex_m.ld" -o "$image" \
    "$here/cortex_m.c" "$here/kernels.c" "$suite/tosavec_runner.c" "$part" -lgcc
  # A test that hangs is the last in this part's log.
  timeout 120 qemu-system-arm -machine mps2-an385 -display none -monitor none -serial stdio \
    -no-reboot -kernel "$image" < /dev/null || true
done
