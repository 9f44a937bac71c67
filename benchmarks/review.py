"""What `review` finds, and how fast.

Usage: python benchmarks/review.py [DATA_FOLDER] [--only quality|speed] [--size 10000] [--no-model]

The small set ships with the project, and DATA_FOLDER may hold own-words.json. docs/benchmarks.md has the figures.
"""

import argparse
from collections import defaultdict
from contextlib import nullcontext
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import corpus
import model
from own_words import person
from scratch import scratch_home
from speed import DAYS, FLOOR, MEMATRIX, peak_megabytes, timed

from mematrix import Mematrix

SMALL_SET = Path(__file__).parent / "data" / "review.json"


def findings(libraries):
    return [finding for memory in libraries.values() for finding in memory.review().findings]


def pairs(libraries):
    return {frozenset(one.id for one in found.memories) for found in findings(libraries) if found.memories[1:]}


def quality(path, *, has_model):
    with person(path) as loaded, model.kept_vectors(f"review-{path.stem}") if has_model else nullcontext():
        if has_model:
            model.switch_on()
        data, libraries = loaded.data, loaded.libraries
        ids = {ref: memory_id for memory_id, ref in loaded.refs.items()}
        others = pairs(libraries)
        changes = set()
        for change in data["changes"]:
            new = libraries[change.get("project")].remember(change["text"], kind=change["kind"]).memory
            changes.add(frozenset((ids[change["old"]], new.id)))
        paired = changes & pairs(libraries)

        first = next(iter(libraries.values()))
        saved = [first.remember(statement["text"]).memory for statement in data["statements"]]
        with Mematrix(cwd=Path.home(), now=lambda: datetime.now().astimezone() + timedelta(31)) as a_month_on:
            asked = {found.memories[0].id for found in a_month_on.review().findings if found.check == "passing"}
    print(f"{path.name}, by {'meaning' if has_model else 'words'}")
    print(f"  {'changes paired with the old memory':<36}{len(paired)} of {len(changes)}")
    print(f"  {'other pairs, before the changes':<36}{len(others)} among {len(ids)} memories")
    for label, is_lasting in (("lasting", True), ("passing", False)):
        some = [memory for memory, one in zip(saved, data["statements"], strict=True) if one["lasting"] == is_lasting]
        kept = sum(memory.scope != "timeline" for memory in some)
        passing = sum(memory.id in asked for memory in some)
        print(f"  {label + ' statements kept':<36}{kept} of {len(some)}, and {passing} offered for retiring")


def speed(size, *, has_model, all_lasting, rounds=5):
    lines, _ = corpus.memories(size, DAYS[size])
    if all_lasting:
        lines = [line | {"to": "technical"} if line["to"] == "timeline" else line for line in lines]
    with scratch_home() as work, Mematrix(cwd=work) as memory:
        memory.workspace_init()
        memory.remember_batch(lines, force=True)
        if has_model:
            model.switch_on_with_stand_ins([line["text"] for line in lines])
            memory.semantic("on")
        command = [MEMATRIX, "-C", str(work), "review", "--json"]
        times = defaultdict(list, first=[timed(command)])
        for number in range(rounds):
            times["floor"].append(timed(FLOOR))
            times["repeated"].append(timed(command))
            memory.remember(f"The gateway waits {number} seconds for a reply", to="preferences")
            times["after one new memory"].append(timed(command))
        peak = peak_megabytes(command)
    floor = median(times.pop("floor"))
    print(f"{size:,} memories, {'all' if all_lasting else 500} lasting, by {'meaning' if has_model else 'words'}")
    for label, samples in times.items():
        print(f"  {label:<36}{median(samples) * 1000:6.0f} ms {median(samples) / floor:6.1f} × floor")
    print(f"  {'peak memory when repeated':<36}{peak:6.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", choices=("quality", "speed"))
    parser.add_argument("--size", type=int, choices=DAYS, default=10_000)
    parser.add_argument("--no-model", action="store_true")
    options = parser.parse_args()
    if not options.no_model:
        model.download()
    sets = [SMALL_SET, *([options.data / "own-words.json"] if options.data else [])]
    for has_model in (False,) if options.no_model else (False, True):
        for path in sets if options.only != "speed" else ():
            quality(path, has_model=has_model)
        if options.only != "quality":
            for all_lasting in (False, True) if options.size == min(DAYS) else (False,):
                speed(options.size, has_model=has_model, all_lasting=all_lasting)


if __name__ == "__main__":
    main()
