"""The single executable's start-up against a pip install's. Usage: python benchmarks/binary.py [BINARY] [--pip FILE]

By default it compares dist/mematrix with the pip install that scripts/build-binary.sh froze: the same code on the same
Python. The two take turns, so that a busy moment slows both.
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from scratch import scratch_home

ROOT = Path(__file__).resolve().parent.parent
DEVELOPER_SET = ROOT / "benchmarks" / "data" / "developer-recall.json"
COMMANDS = (["recall"], ["recall", "which database?"], ["recall", "資料庫"], ["hook", "claude-code"])


def milliseconds(program, args, stdin=b"{}", env=None):
    start = time.perf_counter()
    subprocess.run([program, *args], input=stdin, stdout=subprocess.DEVNULL, check=True, env=env)
    return (time.perf_counter() - start) * 1000


def fill_store(program):
    memories = json.loads(DEVELOPER_SET.read_text(encoding="utf-8"))["memories"]
    lines = "".join(json.dumps({"text": memory["text"], "force": True}) + "\n" for memory in memories)
    milliseconds(program, ["remember", "--batch", "-"], lines.encode())
    return len(memories)


def warm_medians(programs, args, runs):
    times = [[] for _ in programs]
    turns = list(zip(programs, times, strict=True))
    for _ in range(1 + runs):
        for program, taken in turns:
            taken.append(milliseconds(program, args))
        turns.reverse()
    return [median(taken[1:]) for taken in times]


def unpacking(binary, cache):
    """What the first start takes beyond a later one."""
    env = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    first, second = (milliseconds(binary, ["--version"], env=env) for _ in range(2))
    shutil.rmtree(cache, ignore_errors=True)
    return first - second


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", type=Path, default=ROOT / "dist" / "mematrix")
    parser.add_argument("--pip", type=Path, default=ROOT / "build" / "binary" / "venv" / "bin" / "mematrix")
    parser.add_argument("--runs", type=int, default=31)
    options = parser.parse_args()
    pip, binary = options.pip.absolute(), options.binary.absolute()
    for program in (pip, binary):
        if not program.is_file():
            parser.error(f"there is no {program}. Run scripts/build-binary.sh first.")

    with scratch_home() as work:
        os.chdir(work)
        count = fill_store(pip)
        print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores; {count} memories")
        print(f"Medians of {options.runs} runs\n\n| Command | pip install | Binary | Ratio |\n|---|---|---|---|")
        for args in COMMANDS:
            installed, frozen = warm_medians((pip, binary), args, options.runs)
            print(f"| `{' '.join(args)}` | {installed:.0f} ms | {frozen:.0f} ms | {frozen / installed:.2f} |")
        unpacked = sum(path.stat().st_size for path in Path.home().glob("**/mematrix/program/**/*") if path.is_file())
        extra = median(unpacking(binary, work / "cold") for _ in range(7))
        print(f"\nSize: {binary.stat().st_size / 1e6:.0f} MB, and {unpacked / 1e6:.0f} MB unpacked")
        print(f"The first start takes {extra:.0f} ms more")
        os.chdir(ROOT)


if __name__ == "__main__":
    main()
