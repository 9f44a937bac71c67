#!/bin/sh
# Installs Mematrix from this folder into an environment of its own, links the command, and runs `mematrix setup`.
# Run it again to upgrade. Arguments go to setup, as in `scripts/init.sh --lang zh`.
set -eu

fail() {
  printf 'error: %s\n%s\n' "$1" "$2" >&2
  exit 1
}

quoted() {
  case $1 in
    *[!A-Za-z0-9_./-]*) printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")" ;;
    *) printf %s "$1" ;;
  esac
}

is_new_enough() {
  "$1" -I -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null >/dev/null 2>&1
}

# On a newer Python, some dependencies have to be compiled.
has_wheels() {
  "$1" -I -c 'import sys; sys.exit(sys.version_info >= (3, 15))' </dev/null >/dev/null 2>&1
}

find_python() {
  if [ -n "${PYTHON:-}" ]; then
    is_new_enough "$PYTHON" || fail "PYTHON=$PYTHON is not Python 3.11 or newer." "Name one that is, or unset PYTHON."
    python=$PYTHON
    return
  fi
  for python in python3 python python3.14 python3.13 python3.12 python3.11; do
    if is_new_enough "$python" && has_wheels "$python"; then return; fi
  done
  for python in python3 python python3.15; do
    if is_new_enough "$python"; then return; fi
  done
  fail "Mematrix needs Python 3.11 or newer, and there is none on PATH." \
    "Install one, or say where it is: PYTHON=/path/to/python3 $0"
}

check_nothing_is_in_the_way() {
  if [ -e "$link" ] || [ -L "$link" ]; then
    [ "$(readlink "$link")" = "$program" ] ||
      fail "$link is already there, and this script did not make it. Nothing was changed." \
        "If it is another install of Mematrix, upgrade or remove that one. Or choose a folder: XDG_BIN_HOME=DIR $0"
  fi
  if [ -e "$venv" ] || [ -L "$venv" ]; then
    [ -f "$mark" ] ||
      fail "$venv is already there, and this script did not make it. Nothing was changed." \
        "Move it away, or choose a folder: XDG_DATA_HOME=DIR $0"
  fi
}

make_environment() {
  # One that works is kept, so that a failed upgrade leaves the old version running.
  if [ -z "${PYTHON:-}" ] && "$venv/bin/python" -I -m pip --version </dev/null >/dev/null 2>&1; then return; fi
  find_python
  "$python" -I -c 'import ensurepip, venv' </dev/null 2>/dev/null ||
    fail "$python lacks the part that makes environments." "On Debian or Ubuntu: sudo apt install python3-venv"
  { mkdir -p "$venv" && : >"$mark"; } || fail "Could not write to $venv." "Choose a folder: XDG_DATA_HOME=DIR $0"
  rm -rf "${venv:?}/bin" "${venv:?}/lib"
  "$python" -I -m venv "$venv" </dev/null || fail "Could not make an environment in $venv." "The reason is above."
}

explain_path() {
  found=$(command -v mematrix || true)
  if [ -n "$found" ] && [ "$(readlink "$found")" = "$program" ]; then return; fi
  if [ -n "$found" ]; then
    printf '\nAnother mematrix, %s, is the first on your PATH. To use this one, run:\n' "$found"
  else
    printf '\n%s is not on your PATH yet. Run:\n' "$bin"
  fi
  case ${SHELL:-} in
    */fish) printf '  fish_add_path --move %s\n' "$(quoted "$bin")" && return ;;
    */zsh) profile=.zshrc ;;
    */bash) if [ "$(uname)" = Darwin ]; then profile=.bash_profile; else profile=.bashrc; fi ;;
    *) profile=.profile ;;
  esac
  printf '  export PATH=%s:"%s"\nand add that line to ~/%s to keep it.\n' "$(quoted "$bin")" "\$PATH" "$profile"
}

case ${1:-} in
  -h | --help) sed -n '2,3s/^# //p' "$0" && exit ;;
esac
case $(uname) in
  MINGW* | MSYS* | CYGWIN*) fail "This script is for Linux and macOS." "On Windows, run: pipx install ." ;;
esac
[ -n "${HOME:-}" ] || fail "HOME is not set." "Set it to your home folder."

source=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
[ -f "$source/pyproject.toml" ] || fail "$source is not Mematrix's source." "Run scripts/init.sh where it is, in a clone."
bin=${XDG_BIN_HOME:-$HOME/.local/bin}
data=${XDG_DATA_HOME:-$HOME/.local/share}
case $bin in /*) ;; *) bin=$PWD/$bin ;; esac
case $data in /*) ;; *) data=$PWD/$data ;; esac
venv=$data/mematrix/venv
mark=$venv/made-by-mematrix
program=$venv/bin/mematrix
link=$bin/mematrix

check_nothing_is_in_the_way
make_environment
echo "Installing Mematrix into $venv"
# Standard input is kept for the answers to setup.
PIP_USER=0 "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check "$source" </dev/null ||
  fail "pip could not install Mematrix; its reason is above." "It needs to reach PyPI or a mirror. Then run $0 again."
[ -L "$link" ] || { mkdir -p "$bin" && ln -s "$program" "$link"; } ||
  fail "Could not make $link." "Choose a folder: XDG_BIN_HOME=DIR $0"
printf 'Installed %s as %s\n\n' "$("$link" --version </dev/null)" "$link"

# Ctrl-C ends the interview, and the advice about PATH is still owed.
trap : INT
code=0
"$link" setup "$@" || code=$?
explain_path
exit "$code"
