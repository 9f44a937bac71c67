#!/usr/bin/env bash
# Checks the single executable (dist/mematrix, or the argument): alone in an empty folder, with an empty home folder
# and nothing on PATH. The script itself needs bash, curl, git and the network, and no Python.
set -euo pipefail

case "$OSTYPE" in msys* | cygwin*) suffix=.exe ;; *) suffix= ;; esac
built=${1:-$(dirname "$0")/../dist/mematrix$suffix}
[ -f "$built" ] || { echo "error: There is no $built. Run scripts/build-binary.sh first." >&2 && exit 1; }

top=$(cd "$(mktemp -d)" && pwd -P)
server=
trap '[ -z "$server" ] || kill "$server" 2>/dev/null; cd /; rm -rf "$top"' EXIT
mkdir "$top/alone here" "$top/home" "$top/bin" "$top/tmp" "$top/项目"
binary="$top/alone here/mematrix$suffix"
cp "$built" "$binary"
cd "$top/项目"

native() { if [ -n "$suffix" ]; then cygpath -m "$1"; else echo "$1"; fi; }
home=$(native "$top/home")
bare=(env -i "PATH=$top/bin" "HOME=$home" "TMPDIR=$top/tmp" "XDG_CACHE_HOME=$home/cache")
if [ -n "$suffix" ]; then
  bare+=("USERPROFILE=$home" "WIN_PD_OVERRIDE_LOCAL_APPDATA=$home" "TEMP=$(native "$top/tmp")" "SYSTEMROOT=$SYSTEMROOT")
fi
unpacked=$top/home/cache/mematrix/program

mematrix() { "${bare[@]}" "$binary" "$@"; }
with() { "${bare[@]}" "$1" "$binary" "${@:2}"; }
fetch() { curl --silent --show-error --fail --noproxy '*' --max-time 30 "$@"; }
step() { echo "- $1"; }
fail() { printf 'FAILED: %s\n' "$1" >&2 && exit 1; }

# says TEXT COMMAND...: the command succeeds and prints the text.
says() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2} exited with $?: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not say \"$1\": $output"
}

exits() {
  local code=0
  "${@:2}" >/dev/null 2>&1 || code=$?
  [ "$code" = "$1" ] || fail "${*:2} exited with $code, not $1"
}

await_line() {
  for _ in $(seq 300); do
    if grep -q "$1" "$2" 2>/dev/null; then return; fi
    sleep 0.1
  done
  fail "\"$1\" never came: $(cat "$2")"
}

step "eight processes start at once on a cold cache"
writers=()
for n in 1 2 3 4 5 6 7 8; do
  mematrix remember "Cold start number $n" >/dev/null &
  writers+=($!)
done
for writer in "${writers[@]}"; do wait "$writer" || fail "a cold start exited with $?"; done
[ "$(mematrix recall | grep -c 'Cold start')" = 8 ] || fail "a cold start lost its memory"

step "help, which loads every command, and exit codes"
says dashboard mematrix --help
says mematrix mematrix --version
exits 2 mematrix recall --no-such-option
exits 1 mematrix show zzzzzzzz

step "setup, remember, recall and workspace"
says Lin mematrix setup <<<Lin
says Saved mematrix remember - <<<"我用 pnpm"
says '"duplicate"' mematrix remember "包管理器: pnpm" --json
says architecture mematrix workspace init
says architecture mematrix workspace add "Chose Postgres over SQLite" --kind decision
says Lin mematrix recall
[ -s .mematrix/README.md ] || fail "the workspace has no README"

step "search: the vocabulary, Traditional Chinese, word endings and slips"
says Saved mematrix remember "週五不發佈新版本"
says Saved mematrix remember "Deploying needs a ticket"
says Postgres mematrix recall 数据库
says 週五 mematrix recall 周五
says ticket mematrix recall deployed
says ticket mematrix recall tickte

step "files written by hand: frontmatter, a table and GBK"
printf -- '---\nkind: rule\n---\n| host | use |\n|---|---|\n| kestrel | builds |\n' >.mematrix/hosts.md
printf -- '- \xbb\xba\xb4\xe6\xd3\xc3 Redis\xa3\xac\xb2\xbb\xd2\xaa\xd3\xc3\xce\xc4\xbc\xfe\n' >.mematrix/notepad.md
says kestrel mematrix recall --kind rule
says 缓存用 mematrix recall Redis

step "sync, import, export and doctor"
says AGENTS.md mematrix sync
says "Chose Postgres" cat AGENTS.md
exits 0 mematrix sync --check
echo "- Never rebase the release branch" >"$top/rules.md"
exits 0 mematrix import "$top/rules.md"
says "Never rebase" mematrix export
exits 0 mematrix export --format sqlite -o "$top/all.sqlite"
says '"ok": true' mematrix doctor --json

step "hook and mcp"
says "What to call me: Lin" mematrix hook claude-code <<<'{}'
hello='{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}'
ask='{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"recall","arguments":{"query":"database"}}}'
says "Chose Postgres" mematrix mcp <<<"$hello"$'\n'"$ask"

step "a command is parsed and stopped"
says Saved mematrix remember "Never force-push" --block "git push --force"
call='{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","tool_input":{"command":"ls && git push --force"}}'
says '"deny"' mematrix hook codex <<<"$call"

step "both Chinese catalogues"
says 用法 with LANG=zh_CN.UTF-8 --help
says 類型 with LANG=zh_TW.UTF-8 list

step "install wires in the executable's own path"
exits 0 mematrix install claude-code codex opencode hermes
for file in .claude.json .claude/settings.json .codex/config.toml .config/opencode/plugins/mematrix.js; do
  grep -q 'alone here[/\\]*mematrix' "$top/home/$file" || fail "$file does not name $binary"
done
says remember cat "$top/home/.claude/skills/"*remember/SKILL.md
exits 0 mematrix uninstall claude-code codex opencode hermes

step "search by meaning, with the model downloaded over HTTPS"
# Only the download gets the settings that say how this machine reaches the network.
network=()
for name in $(compgen -e | grep -iE '^(HF_ENDPOINT|HF_HUB_.*|SSL_CERT_.*|(HTTPS?|ALL|NO)_PROXY)$'); do network+=("$name=${!name}"); done
says embedded "${bare[@]}" ${network[@]+"${network[@]}"} "$binary" semantic on
says Saved mematrix remember "The cat food is kept in the kitchen"
says kitchen mematrix recall "猫粮放在哪里" --limit 1
says "is off" mematrix semantic off

step "dashboard"
"${bare[@]}" "$binary" dashboard --no-open --port 0 >"$top/dashboard" 2>&1 &
server=$!
await_line http:// "$top/dashboard"
address=$(grep -o 'http://127.0.0.1:[0-9]*/[^/]*/' "$top/dashboard")
says "Chose Postgres" fetch "${address}memories"
for page in "" review archive activity static/base.css static/live.js; do exits 0 fetch "$address$page"; done

# The rest needs a POSIX system, or is about the launcher, which Windows does without.
if [ -n "$suffix" ]; then echo "All passed." && exit; fi

step "a signal reaches the program, and leaves no process behind"
kill -TERM "$server"
code=0 && wait "$server" 2>/dev/null || code=$?
server=
[ "$code" = 143 ] || fail "SIGTERM gave the exit code $code"
exits 7 fetch "$address"

step "shell completion"
ln -s "$(command -v ps)" "$top/bin/ps" # how the shell is found where there is no /proc
says _MEMATRIX_COMPLETE mematrix --show-completion

step "a remote, and the process that sends a write to it"
git=$(command -v git)
"$git" init --quiet --bare "$top/remote.git"
exits 0 with "PATH=${git%/*}" remote "$top/remote.git"
says Saved with "PATH=${git%/*}" remember "I prefer teal" --everywhere
for _ in $(seq 100); do
  if "$git" -C "$top/remote.git" grep -q teal HEAD; then break; fi
  sleep 0.1
done
exits 0 "$git" -C "$top/remote.git" grep -q teal HEAD
exits 0 with "PATH=${git%/*}" remote --off

step "git and the editor get the user's environment"
for tool in git editor; do
  printf '#!/bin/sh\nexport -p >"%s"\n' "$top/$tool.env" >"$top/bin/$tool"
  chmod +x "$top/bin/$tool"
done
mkdir .git
id=$(mematrix recall ticket --json | grep -o '"id": "[^"]*' | head -1 | cut -d'"' -f4)
exits 0 with EDITOR=editor edit "$id"
exits 0 with LD_LIBRARY_PATH=/their/own handoff "Half done"
! grep -E 'LD_LIBRARY_PATH|_PYI|_MEMATRIX|mematrix/program' "$top/editor.env" || fail "the editor got our variables"
# macOS has no such variable to restore.
[[ $OSTYPE == darwin* ]] || grep -q "LD_LIBRARY_PATH=./their/own.$" "$top/git.env" || fail "git lost the library path"

step "a damaged cache mends itself, and an old build is cleared away"
rm "$unpacked"/*/_internal/mematrix/data/vocabulary.txt
: >"$(echo "$unpacked"/*/mematrix)"
mkdir -p "$unpacked/0123456789abcdef/_internal"
touch -t 202001010000 "$unpacked/0123456789abcdef"
says Postgres mematrix recall 数据库
[ ! -e "$unpacked/0123456789abcdef" ] || fail "the old build is still there"

step "with no cache folder to write to, it runs from the temporary one"
says Postgres with "XDG_CACHE_HOME=$top/rules.md" recall database
[ -d "$top/tmp/mematrix-program-$(id -u)" ] || fail "nothing was unpacked in TMPDIR"
[ "$(ls -A "$top/alone here")" = mematrix ] || fail "something was written beside the executable"

echo "All passed."
