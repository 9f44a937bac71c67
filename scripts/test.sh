#!/usr/bin/env bash
# Sets up .venv, then runs ruff, mypy, import-linter and pytest. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -d .venv ] || "${PYTHON:-python3}" -m venv .venv
bin=.venv/bin
[ -d "$bin" ] || bin=.venv/Scripts
if ! cmp -s pyproject.toml .venv/installed.toml; then
  "$bin/python" -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
  cp pyproject.toml .venv/installed.toml
fi

"$bin/ruff" check .
"$bin/ruff" format --check .
"$bin/mypy"
"$bin/lint-imports"
"$bin/pytest" -q -n auto "$@"
