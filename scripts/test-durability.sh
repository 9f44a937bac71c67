#!/usr/bin/env bash
# The long versions of the durability tests. Linux only. Run scripts/test.sh once first.
# Usage: scripts/test-durability.sh [writers|crashes|disk|merges|fuzz|limits|syncthing]...
set -euo pipefail
cd "$(dirname "$0")/.."

export DURABILITY=long HYPOTHESIS_PROFILE=long
pytest=(.venv/bin/pytest -q)

[ $# -gt 0 ] || set -- writers crashes disk merges fuzz limits syncthing
for part in "$@"; do
  echo "== $part"
  case $part in
    writers) "${pytest[@]}" tests/store/test_many_writers.py ;;
    crashes) "${pytest[@]}" tests/store/test_crashes.py -k "not really_full" ;;
    merges) "${pytest[@]}" tests/ledger/test_several_machines.py tests/ledger/test_remote.py ;;
    fuzz) "${pytest[@]}" tests/store/test_markdown_properties.py tests/review/test_doctor.py ;;
    limits) "${pytest[@]}" tests/store/test_limits.py --durations=5 ;;
    disk)
      # A private mount namespace: the small disk needs no root, and goes when the tests end.
      export DURABILITY_SMALL_DISK
      DURABILITY_SMALL_DISK=$(mktemp -d)
      trap 'rmdir "$DURABILITY_SMALL_DISK"' EXIT
      unshare --map-root-user --mount \
        sh -c 'mount -t tmpfs -o size=2m small "$DURABILITY_SMALL_DISK" && exec "$@"' sh \
        "${pytest[@]}" tests/store/test_crashes.py -k really_full
      ;;
    syncthing) unshare --map-root-user --net .venv/bin/python scripts/two_syncthings.py ;;
    *)
      echo "There is no part called '$part'." >&2
      exit 2
      ;;
  esac
done
