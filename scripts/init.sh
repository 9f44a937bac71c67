#!/bin/sh
# Installs Mematrix from this folder into an environment of its own, links the command, and runs `mematrix setup`.
# Run it again to upgrade. Arguments go to setup, as in `scripts/init.sh --lang zh`.
set -eu

# The language that setup will speak: the one after --lang, or the system's.
locale=${LC_ALL:-${LC_MESSAGES:-${LANG:-}}}
case "$*" in
  *--lang[\ =]en*) locale=en ;;
  *--lang[\ =]zh[-_]*) locale=$* && locale=${locale#*--lang?} ;;
  *--lang[\ =]zh*) case $locale in zh*) ;; *) locale=zh ;; esac ;;
esac

# Prints one of three sentences: English, Simplified Chinese or Traditional Chinese.
say() {
  case $locale in
    zh?[Hh]ant* | zh?TW* | zh?HK* | zh?MO*) printf '%s\n' "$3" ;;
    zh*) printf '%s\n' "$2" ;;
    *) printf '%s\n' "$1" ;;
  esac
}

fail() {
  say "error: $1" "错误：$2" "錯誤：$3" >&2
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
    is_new_enough "$PYTHON" || fail \
      "PYTHON=$PYTHON is not Python 3.11 or newer. Name one that is, or unset PYTHON." \
      "PYTHON=$PYTHON 不是 Python 3.11 或更新的版本。请另指定一个，或不设置 PYTHON。" \
      "PYTHON=$PYTHON 不是 Python 3.11 或更新的版本。請另指定一個，或不設定 PYTHON。"
    python=$PYTHON
    return
  fi
  for python in python3 python python3.14 python3.13 python3.12 python3.11; do
    if is_new_enough "$python" && has_wheels "$python"; then return; fi
  done
  for python in python3 python python3.15; do
    if is_new_enough "$python"; then return; fi
  done
  fail "Mematrix needs Python 3.11 or newer, and there is none on PATH. Install one, or name it: PYTHON=PATH $0" \
    "Mematrix 需要 Python 3.11 或更新的版本，但 PATH 里没有。请安装，或指明位置：PYTHON=路径 $0" \
    "Mematrix 需要 Python 3.11 或更新的版本，但 PATH 裡沒有。請安裝，或指明位置：PYTHON=路徑 $0"
}

# These two take a path, and the variable that chooses its folder.
in_the_way() {
  fail "$1 is already there, and this script did not make it. Move it away, or choose a folder: $2=DIR $0" \
    "$1 已经存在，而且不是这个脚本建立的。请把它移走，或另选文件夹：$2=文件夹 $0" \
    "$1 已經存在，而且不是這個指令碼建立的。請把它移走，或另選資料夾：$2=資料夾 $0"
}

cannot_make() {
  fail "Could not make $1. Choose a folder: $2=DIR $0" \
    "无法建立 ${1}。请另选文件夹：$2=文件夹 $0" \
    "無法建立 ${1}。請另選資料夾：$2=資料夾 $0"
}

check_nothing_is_in_the_way() {
  if [ -e "$link" ] || [ -L "$link" ]; then
    [ "$(readlink "$link")" = "$program" ] || in_the_way "$link" XDG_BIN_HOME
  fi
  if [ -e "$venv" ] || [ -L "$venv" ]; then
    [ -f "$mark" ] || in_the_way "$venv" XDG_DATA_HOME
  fi
}

make_environment() {
  # One that works is kept, so that a failed upgrade leaves the old version running.
  if [ -z "${PYTHON:-}" ] && "$venv/bin/python" -I -m pip --version </dev/null >/dev/null 2>&1; then return; fi
  find_python
  "$python" -I -c 'import ensurepip, venv' </dev/null 2>/dev/null || fail \
    "$python lacks the part that makes environments. On Debian or Ubuntu: sudo apt install python3-venv" \
    "$python 缺少建立虚拟环境的组件。在 Debian 或 Ubuntu 上请运行：sudo apt install python3-venv" \
    "$python 缺少建立虛擬環境的元件。在 Debian 或 Ubuntu 上請執行：sudo apt install python3-venv"
  { mkdir -p "$venv" && : >"$mark"; } || cannot_make "$venv" XDG_DATA_HOME
  rm -rf "${venv:?}/bin" "${venv:?}/lib"
  "$python" -I -m venv "$venv" </dev/null || cannot_make "$venv" XDG_DATA_HOME
}

explain_path() {
  found=$(command -v mematrix || true)
  if [ -n "$found" ] && [ "$(readlink "$found")" = "$program" ]; then return; fi
  echo
  if [ -n "$found" ]; then
    say "Another mematrix, $found, is the first on your PATH. To use this one, run:" \
      "PATH 里排在最前面的是另一个 mematrix（${found}）。要用刚装的这个，请运行：" \
      "PATH 裡排在最前面的是另一個 mematrix（${found}）。要用剛裝的這個，請執行："
  else
    say "$bin is not on your PATH yet. Run:" "$bin 还不在 PATH 里。请运行：" "$bin 還不在 PATH 裡。請執行："
  fi
  case ${SHELL:-} in
    */fish) printf '  fish_add_path --move %s\n' "$(quoted "$bin")" && return ;;
    */zsh) profile=.zshrc ;;
    */bash) if [ "$(uname)" = Darwin ]; then profile=.bash_profile; else profile=.bashrc; fi ;;
    *) profile=.profile ;;
  esac
  printf '  export PATH=%s:"%s"\n' "$(quoted "$bin")" "\$PATH"
  say "Add that line to ~/$profile to keep it." \
    "把这一行加到 ~/$profile 里，以后就一直有效。" \
    "把這一行加到 ~/$profile 裡，以後就一直有效。"
}

case ${1:-} in
  -h | --help)
    say "Installs or upgrades Mematrix, and runs its setup. Arguments go to setup: $0 --lang zh" \
      "安装或升级 Mematrix，并运行 setup。参数会传给 setup：$0 --lang zh" \
      "安裝或升級 Mematrix，並執行 setup。參數會傳給 setup：$0 --lang zh"
    exit
    ;;
esac
case $(uname) in
  MINGW* | MSYS* | CYGWIN*)
    fail "This script is for Linux and macOS. On Windows, run: pipx install ." \
      "这个脚本只适用于 Linux 和 macOS。在 Windows 上请运行：pipx install ." \
      "這個指令碼只適用於 Linux 和 macOS。在 Windows 上請執行：pipx install ."
    ;;
esac
[ -n "${HOME:-}" ] || fail "HOME is not set. Set it to your home folder." \
  "没有设置 HOME。请把它设为你的主文件夹。" "沒有設定 HOME。請把它設為你的主資料夾。"

source=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
[ -f "$source/pyproject.toml" ] || fail \
  "$source is not Mematrix's source. Run scripts/init.sh where it is, in a clone." \
  "$source 不是 Mematrix 的源代码。请在克隆下来的仓库里运行 scripts/init.sh。" \
  "$source 不是 Mematrix 的原始碼。請在複製下來的儲存庫裡執行 scripts/init.sh。"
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
say "Installing Mematrix into $venv" "正在把 Mematrix 安装到 $venv" "正在把 Mematrix 安裝到 $venv"
# Standard input is kept for the answers to setup.
PIP_USER=0 "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check "$source" </dev/null ||
  fail "pip could not install Mematrix; its reason is above. It needs to reach PyPI or a mirror. Then run $0 again." \
    "pip 没能安装 Mematrix，原因见上。它需要能访问 PyPI 或镜像。解决后请再运行 ${0}。" \
    "pip 沒能安裝 Mematrix，原因見上。它需要能連上 PyPI 或鏡像站。解決後請再執行 ${0}。"
[ -L "$link" ] || { mkdir -p "$bin" && ln -s "$program" "$link"; } || cannot_make "$link" XDG_BIN_HOME
version=$("$link" --version </dev/null)
say "Installed $version as $link" "已安装 ${version}：$link" "已安裝 ${version}：$link"
echo

# Setup offers to import the project that it runs in, and Mematrix's own source is not the user's project.
case $PWD/ in "$source"/*) cd "$HOME" ;; esac

# Ctrl-C ends the interview, and the advice about PATH is still owed.
trap : INT
code=0
"$link" setup "$@" || code=$?
explain_path
exit "$code"
