#!/usr/bin/env bash
# Makes build-python/, an environment with what builds and tests the Python package.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

cmake/install-packages.sh python3-dev python3-venv
cmp -s python/tests/requirements.txt build-python/requirements.txt && exit
/usr/bin/python3 -m venv build-python
build-python/bin/pip install --quiet -r python/tests/requirements.txt
cp python/tests/requirements.txt build-python/
