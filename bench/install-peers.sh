#!/usr/bin/env bash
# Installs what the benchmark compares with: two Debian libraries, and Arm's model into build-peers/.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cmake/install-packages.sh libdnnl-dev libxnnpack-dev libpthreadpool-dev python3-pip
[[ -d build-peers/tosa_tools ]] ||
  python3 -m pip install --quiet --no-deps --target build-peers tosa-tools==2026.11.0
