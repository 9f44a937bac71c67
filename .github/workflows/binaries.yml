name: Binaries

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
    paths: [pyproject.toml, "scripts/*-binary.sh", "scripts/binary/**", .github/workflows/binaries.yml]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # An older Ubuntu, because the executable needs a glibc at least as new as the one that built it.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    env:
      PYTHON: python
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: scripts/build-binary.sh
      - run: scripts/smoke-binary.sh
      # An artifact's zip file would drop the permission to execute.
      - run: tar -czf "mematrix-$RUNNER_OS-$RUNNER_ARCH.tar.gz" LICENSE -C dist .
      - uses: actions/upload-artifact@v6
        with:
          name: mematrix-${{ runner.os }}-${{ runner.arch }}
          path: mematrix-*.tar.gz
          if-no-files-found: error
