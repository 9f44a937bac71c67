"""The speed of `sessions`, as ratios within one run. Usage: python benchmarks/sessions.py [--megabytes 1000] [FOLDER]

The transcripts are generated in a temporary folder, or in FOLDER, where later runs find them again.
"""

import argparse
import json
import os
import shutil
import sqlite3
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from itertools import cycle
from pathlib import Path
from unittest import mock

import corpus
import transcripts
from speed import FLOOR, MEMATRIX, peak_megabytes, ratios, timed

SESSIONS = [MEMATRIX, "sessions"]


def parse_everything(home):
    start = time.perf_counter()
    for path in home.rglob("*.jsonl"):
        with path.open("rb") as file:
            for line in file:
                json.loads(line)
    with closing(sqlite3.connect(home / ".local/share/opencode/opencode.db")) as database:
        for (data,) in database.execute("SELECT data FROM part UNION ALL SELECT data FROM message"):
            json.loads(data)
    return time.perf_counter() - start


def interleaved(commands, rounds):
    times = defaultdict(list)
    for _ in range(rounds):
        for name, command in commands.items():
            times["floor"].append(timed(FLOOR))
            times[name].append(timed([*SESSIONS, *command()]))
    ratios(times, "floor", "floor")


def measure(home, rounds):
    largest = max(home.glob(".claude/projects/project0/*.jsonl"), key=lambda path: path.stat().st_size)
    size = largest.stat().st_size
    shutil.rmtree(home / ".cache", ignore_errors=True)
    print("With no cache")
    commands = {
        "list": lambda: [],
        "list, all projects": lambda: ["--all-projects"],
        "--show last": lambda: ["--show", "last"],
        f"--show one of {size / 1e6:.0f} MB": lambda: ["--show", largest.stem],
    }
    interleaved(commands, rounds)
    assert not list(home.rglob("index-sessions.sqlite"))

    print("The first search")
    parsing = parse_everything(home)
    print(f"  json.loads of every line          {parsing:8.1f} s")
    for name, options in (("this project", []), ("all projects", ["--all-projects"])):
        shutil.rmtree(home / ".cache", ignore_errors=True)
        start = time.perf_counter()
        peak = peak_megabytes([*SESSIONS, "deadlock", *options])
        seconds = time.perf_counter() - start
        cache = sum(path.stat().st_size for path in home.glob(".cache/*/*")) / 1e6
        print(
            f"  {name:<34}{seconds:8.1f} s  {seconds / parsing:6.2f} × that, {peak:.0f} MB peak, cache {cache:.0f} MB"
        )

    def grown():
        row = {"type": "user", "message": {"content": "One more thing about the deadlock"}}
        with largest.open("a", encoding="utf-8") as file:
            file.write(transcripts.line(row | {"timestamp": "2026-01-02T03:04:05.000Z"}))
        return ["deadlock"]

    print("Later searches")
    rare = [corpus.rare_word(rng) for rng in [transcripts.random.Random(17)] for _ in range(rounds)]
    queries = {"rare word": cycle(rare), "common word": cycle(corpus.COMMON_WORDS), "question": cycle(corpus.QUESTIONS)}
    commands = {name: lambda texts=texts: [next(texts)] for name, texts in queries.items()}
    try:
        interleaved(
            commands | {f"after the {size / 1e6:.0f} MB file grew": grown, "--said": lambda: ["--said"]}, rounds
        )
    finally:
        os.truncate(largest, size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.folder or Path(temporary)).resolve()
        home, about = folder / "home", folder / "about.txt"
        if not about.exists():
            about.write_text(transcripts.write(home, folder / "work", options.megabytes * 10**6))
        print(about.read_text())
        environment = {"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        os.chdir(folder / "work/project0")
        with mock.patch.dict(os.environ, environment, clear=True):
            measure(home, options.rounds)


if __name__ == "__main__":
    main()
