#!/usr/bin/env bash
# Builds dist/mematrix, one executable that needs no Python. PYTHON and CC choose the interpreter and the compiler.
set -euo pipefail
cd "$(dirname "$0")/.."

work=build/binary
case "$OSTYPE" in msys* | cygwin*) windows=true ;; *) windows=false ;; esac

fail() {
  printf 'error: %s\n%s\n' "$1" "$2" >&2
  exit 1
}

"${PYTHON:-python3}" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
  fail "${PYTHON:-python3} is not Python 3.11 or newer." "Name one that is, as in PYTHON=python3.12 $0"
$windows || echo '#include <zlib.h>' | "${CC:-cc}" -E - >/dev/null 2>&1 ||
  fail "The launcher needs a C compiler and zlib's header." "On Debian or Ubuntu: apt install gcc zlib1g-dev"

# Always a new environment, so that nothing of an earlier build gets in.
rm -rf "$work"
"${PYTHON:-python3}" -m venv "$work/venv"
python=$work/venv/bin/python
if $windows; then python=$work/venv/Scripts/python; fi
"$python" -m pip install --quiet --disable-pip-version-check . 'pyinstaller>=6.10,<7'
PYINSTALLER_CONFIG_DIR=$PWD/$work/cache "$python" -m PyInstaller --log-level WARN \
  --workpath "$work/analysis" --distpath "$work/frozen" scripts/binary/mematrix.spec

if $windows; then
  built=$work/frozen/mematrix.exe
else
  built=$work/mematrix
  "$python" scripts/binary/pack.py "$work/frozen/mematrix" "$work"
  (cd "$work" && "${CC:-cc}" -O2 -Wall -Wextra -I. -o mematrix ../../scripts/binary/launcher.c -lz)
fi
mkdir -p dist
mv -f "$built" dist/
built=dist/${built##*/}
echo "Built $built ($(($(wc -c <"$built") / 1000000)) MB). Check it with scripts/smoke-binary.sh"
