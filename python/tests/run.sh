#!/usr/bin/env bash
# run.sh PYTHON BUILD [PYTEST ARGS]
# Makes a wheel of what BUILD holds, without compiling again, installs it, and tests that.
set -euo pipefail
python=$(realpath --no-symlinks "$1")
build=$(cd "$2" && pwd)
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
staged=$build/python/staged
site=$build/python/site

rm -rf "$staged" "$site"
cmake --install "$build" --component python --prefix "$staged" >/dev/null
cp -r "$root/python/tosavec" "$staged"
"$python" -m pip install --quiet --no-build-isolation --no-deps --no-compile --target "$site" \
  --config-settings wheel.cmake=false --config-settings wheel.platlib=true \
  --config-settings sdist.inclusion-mode=manual \
  --config-settings "wheel.packages=$staged/tosavec;python/_tosavec_command" "$root"
PYTHONPATH=$site PATH=$site/bin:$PATH exec "$python" -m pytest -q -p no:cacheprovider \
  --rootdir "$root" "$root/python/tests" "${@:3}"
