#!/usr/bin/env bash
# Runs the real agent clients against a mock model, with Mematrix installed from a freshly built wheel.
#
#   scripts/test-agents.sh [WORD...]     run the checks whose names hold one of the words; all by default
#
# Needs Linux, npm, Python 3.11 or later, git, unshare and ip. The clients take about 6 GB.
# Set AGENTS_SCRATCH to a folder to keep them, and each check's home folder, between runs.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

if [[ -n ${AGENTS_SCRATCH:-} ]]; then
  mkdir -p "$AGENTS_SCRATCH"
  scratch=$(cd "$AGENTS_SCRATCH" && pwd)
else
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
fi

fetch() {
  local prefix=$scratch/$1
  shift
  [[ $(cat "$prefix/pins" 2>/dev/null) == "$*" ]] && return
  npm install --prefix "$prefix" --cache "$scratch/npm-cache" --no-audit --no-fund --loglevel error "$@"
  echo "$*" >"$prefix/pins"
}
# OpenClaw needs a newer Node than most machines have.
fetch node node@24
export PATH=$scratch/node/node_modules/.bin:$PATH
fetch clients @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
  opencode-ai@1.19.5 @github/copilot@1.0.102
# Both major versions of OpenCode name their program `opencode`.
fetch opencode2 @opencode/cli@2.2.5
fetch more @qwen-code/qwen-code@0.24.4 @moonshot-ai/kimi-code@2.1.0
fetch pi @earendil-works/pi-coding-agent@0.74.2
fetch droid droid@0.215.0
fetch openclaw openclaw@2026.9.6
fetch cline cline@3.0.76
fetch cursor @cursor/sdk@1.5.3

fetch_from_pypi() {
  local prefix=$scratch/$1
  shift
  [[ $(cat "$prefix/pins" 2>/dev/null) == "$*" ]] && return
  "${PYTHON:-python3}" -m venv "$prefix"
  "$prefix/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
  echo "$*" >"$prefix/pins"
}
fetch_from_pypi hermes 'hermes-agent[mcp]==0.19.0'
# Tencent's SDK carries the CodeBuddy program.
fetch_from_pypi codebuddy --no-deps codebuddy-agent-sdk==0.3.274

[[ -d $scratch/venv ]] || "${PYTHON:-python3}" -m venv "$scratch/venv"
"$scratch/venv/bin/python" -m pip install --quiet --disable-pip-version-check "$root"

# From here on there is no network but loopback, and nothing of the caller's environment.
isolate=(unshare --net)
[[ $(id -u) == 0 ]] || isolate+=(--map-root-user)
"${isolate[@]}" env -i LANG=C.UTF-8 PATH="$(dirname "$(command -v node)"):/usr/bin:/bin:/usr/sbin:/sbin" \
  bash -c 'ip link set lo up && exec "$@"' - "$scratch/venv/bin/python" -B "$root/scripts/agents/check.py" "$scratch" "$@"
