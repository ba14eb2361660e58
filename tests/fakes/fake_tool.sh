#!/bin/sh
# Stands for the program that it is called as, and behaves as the variable BEHAVIOUR says, in that
# program's own way. Its results are copies of $ANSWERS/$BEHAVIOUR.npy or .bin.

tool=$(basename "$0")
[ "$1" = --version ] && printf '%s 1.2.3\nWARNING: no test\n' "$tool" && exit

# The argument after the one given.
after() {
  flag=$1
  while [ $# -gt 1 ]; do
    shift
    [ "$1" = "$flag" ] && echo "$2" && return
  done
}

refuse() {
  echo "$2" >&2
  exit "$1"
}

run_and_write() {
  case $BEHAVIOUR in
    crash) kill -SEGV $$ ;;
    assertion) echo "$tool: /src/tool.cc:12: Assertion failed in process $$" && kill -ABRT $$ ;;
    hang) exec sleep 100 ;;
  esac
  cp "$ANSWERS/$BEHAVIOUR.${1##*.}" "$1"
}

illegal="graph.mlir:3:11: error: 'tosa.bitwise_not' op requires the same shape for all operands and results"
no_lowering="graph.mlir:3:11: error: failed to legalize operation 'tosa.bitwise_not' that was explicitly marked illegal"

case $tool in
  simulator)
    [ "$BEHAVIOUR" = error ] && refuse 2 "the shapes differ"
    [ "$BEHAVIOUR" = unsupported ] && refuse 77 "not on this device"
    run_and_write "$2/result-0.npy"
    ;;
  server)
    while read -r line; do
      simulator description "$(echo "$line" | cut -d '"' -f 8)"
      status=$?
      [ $status -lt 128 ] || kill -SEGV $$
      echo "{\"status\": $status}"
    done
    ;;
  vela)
    [ "$BEHAVIOUR" = error ] && refuse 1 " - ERROR_IF(shape != output_shape)"
    [ "$BEHAVIOUR" = unsupported ] && refuse 1 "RuntimeError: could not run on NPU"
    run_and_write "$(after --output-dir "$@")/out.bin"
    ;;
  tosa_reference_model)
    [ "$BEHAVIOUR" = error ] && refuse 2 "ERROR_IF() fails"
    [ "$BEHAVIOUR" = unsupported ] && refuse 1 "could not allocate op VARIABLE"
    run_and_write "$(after --output_dir "$@")/result-0.npy"
    ;;
  mlir-opt-22 | iree-compile)
    [ "$BEHAVIOUR" = error ] && refuse 1 "$illegal"
    [ "$BEHAVIOUR" = syntax ] && refuse 1 "graph.mlir:3:11: error: expected ')'"
    [ "$BEHAVIOUR" = internal ] && refuse 1 "graph.mlir:3:11: error: internal error: no value"
    [ "$BEHAVIOUR" = silent ] && exit 1
    [ "$BEHAVIOUR" = wordy ] && echo "$no_lowering" >&2 && seq 100000 >&2 && refuse 1 "error: gave up"
    if [ "$BEHAVIOUR" = blaming ]; then
      echo "$1" >>"$ANSWERS/launches"
      line=$(grep -n -m 1 tosa.clz "$1" | cut -d: -f1)
      [ -z "$line" ] || refuse 1 "$1:$line:11: error: 'tosa.clz' op is not liked"
    fi
    case "$BEHAVIOUR $*" in
      "spoiling "*rewritten.mlir*tosa-validate*) refuse 1 "$illegal" ;;
    esac
    case "$*" in
      *tosa-to-linalg* | *--iree-input-type*) [ "$BEHAVIOUR" = unsupported ] && refuse 1 "$no_lowering" ;;
    esac
    output=$(after -o "$@")
    [ -z "$output" ] || [ "$output" = "$1" ] || cat "$1" >"$output"
    ;;
  model-converter)
    [ "$BEHAVIOUR" = error ] && refuse 255 "$illegal"
    [ "$BEHAVIOUR" = unsupported ] && refuse 255 "$no_lowering"
    [ "$BEHAVIOUR" = stateless ] && refuse 255 "error: 'tosa.variable_read' op 'state' has not been declared"
    touch "$(after -o "$@")"
    ;;
  vgf_dump)
    echo '{"commands": [], "resources": [{"tensor": {"dst": "TEMPLATE_PATH_TENSOR_OUTPUT_0"}}]}' >"$(after -o "$@")"
    ;;
  scenario-runner)
    echo "$2" >>"$ANSWERS/launches"
    outputs=$(grep -o '"dst": *"[^"]*' "$2" | cut -d '"' -f 4)
    if [ "$BEHAVIOUR" = lonely ]; then
      [ "$(echo "$outputs" | wc -l)" = 1 ] || kill -SEGV $$
      BEHAVIOUR=valid
    fi
    cd "$4" && echo "$outputs" | while read -r output; do run_and_write "$output"; done
    ;;
  mlir-runner-22)
    run_and_write "$(dirname "$1")/output-0.bin"
    ;;
  iree-run-module)
    for argument; do
      case $argument in --output=@*) run_and_write "${argument#*@}" ;; esac
    done
    ;;
esac
