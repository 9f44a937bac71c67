"""Search and dedup quality. Usage: python benchmarks/quality.py [DATA_FOLDER] [--only NAME] [--no-model]

Two small sets ship with the project. DATA_FOLDER holds the others, as docs/benchmarks.md describes.
"""

import argparse
import json
import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from itertools import product
from pathlib import Path
from statistics import mean

import model
from opencc import OpenCC
from own_words import person
from scratch import load, scratch_home

from mematrix import Mematrix
from mematrix.language.dedup import says_the_same

SHIPPED = Path(__file__).parent / "data"
NOTES = ("conala", "cosqa", "nl2bash", "tldr-zh2en", "tldr-en2zh")


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def modes(options, name, *libraries):
    """Names each way to search, once it is ready in this scratch home."""
    yield "keywords"
    if not options.no_model:
        model.switch_on()
        with model.kept_vectors(name):
            for memory in libraries:
                memory.semantic("on")
        yield "with the model"


def plain_bm25(store, first):
    """FTS5 as it comes, with its Porter stemmer. Gives each question's first refs."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE notes USING fts5(text, ref UNINDEXED, tokenize='porter unicode61')")
        db.executemany("INSERT INTO notes VALUES (:text, :ref)", store["memories"])
        for question in store["questions"]:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question["query"])) or '""'
            found = db.execute("SELECT ref FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?", (words, first))
            yield {ref for (ref,) in found}


def recall_at(first, options, name, to, *, traditional=False):
    shares = defaultdict(list)
    spellings = {"": str} | ({", asked in Traditional": OpenCC("s2t").convert} if traditional else {})
    for number, store in enumerate(read_lines(options.data / f"recall-{name}.jsonl")):
        found = {"plain BM25": list(plain_bm25(store, first))}
        with scratch_home() as work, Mematrix(cwd=work) as memory:
            refs = load(memory, store["memories"], to=to)
            for mode in modes(options, f"{name}-{number}", memory):
                for label, spell in spellings.items():
                    results = (
                        memory.recall(spell(one["query"]), limit=first, track=False) for one in store["questions"]
                    )
                    found[mode + label] = [{refs[one.id] for one in result.memories} for result in results]
        for mode, answers in found.items():
            for question, answer in zip(store["questions"], answers, strict=True):
                shares[mode].append(len(answer & set(question["evidence"])) / len(set(question["evidence"])))
    print(
        f"{name}, recall@{first}:", "; ".join(f"{mode} {mean(some):.3f}" for mode, some in shares.items()), flush=True
    )


def notes(options):
    for name in NOTES:
        recall_at(5, options, name, "global/notes")


def cmrc(options):
    recall_at(10, options, "cmrc", "timeline", traditional=True)


def own_words(options):
    paths = [SHIPPED / "own-words-small.json", *([options.data / "own-words.json"] if options.data else [])]
    for path, needed_for in product(paths, ("without", "with")):
        with person(path, with_needed_for=needed_for == "with") as one:
            for mode in modes(options, f"{path.stem}-{needed_for}", *one.libraries.values()):
                print(f"{path.stem}, {needed_for} needed_for, {mode}")
                for measure in (one.questions, one.changes, one.prompts, one.failures):
                    print(f"  {measure.__name__}: {measure()}", flush=True)
            if needed_for == "with":
                print(f"{path.stem}, commands: {one.commands()}", flush=True)


def dedup(options):
    pairs = read_lines(options.data / "dedup-pairs.jsonl")
    different = [pair for pair in pairs if not pair["same"]]
    skipped = [pair for pair in different if says_the_same(pair["stored"].strip(), pair["new"].strip())]
    print(f"Different pairs wrongly skipped: {len(skipped)} of {len(different)}")
    twins = [pair for pair in pairs if pair["same"]]
    with scratch_home() as work, Mematrix(cwd=work) as memory:
        stored = [{"text": text, "ref": text} for text in dict.fromkeys(pair["stored"] for pair in pairs)]
        refs = load(memory, stored, to="global/pairs")
        caught = defaultdict(list)
        for pair in twins:
            result = memory.remember(pair["new"], to="global/pairs", dry_run=True, allow_secret=True)
            is_caught = result.outcome == "duplicate" or pair["stored"] in {refs[one.id] for one in result.related}
            caught[pair["set"]].append(is_caught)
            if options.misses and not is_caught:
                print("  missed:", pair["new"], "|", pair["stored"], "|", [one.text for one in result.related][-1:])
    by_set = ", ".join(f"{name} {mean(hits):.1%}" for name, hits in caught.items())
    print(
        f"True twins skipped or related: {sum(map(sum, caught.values())) / len(twins):.1%} of {len(twins)} ({by_set})"
    )


def developer(options):
    data = json.loads((SHIPPED / "developer-recall.json").read_text(encoding="utf-8"))
    with scratch_home() as work, Mematrix(cwd=work, now=lambda: datetime.fromisoformat(data["now"])) as memory:
        memory.workspace_init()
        refs = load(memory, data["memories"])
        for mode in modes(options, "developer", memory):
            right = defaultdict(list)
            for question in data["questions"]:
                found = memory.recall(question["query"], limit=5, track=False).memories
                is_right = any(refs[one.id] in question["answers"] for one in found)
                is_right = is_right if question["answers"] else all(one.match == "weak" for one in found)
                right[question["type"]].append(is_right)
                if options.misses and not is_right:
                    print("  missed:", question["query"], "| got", [one.text for one in found[:2]])
            empty = right.pop("nothing")
            answered = [one for results in right.values() for one in results]
            print(f"Developer set, {mode}: answer in the first five {mean(answered):.1%} of {len(answered)}")
            print("  " + ", ".join(f"{name} {sum(results)}/{len(results)}" for name, results in right.items()))
            print(f"  no strong match when nothing matches: {sum(empty)} of {len(empty)}")


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (developer, own_words, notes, cmrc, dedup)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--only", choices=measures)
    parser.add_argument("--misses", action="store_true", help="print what the developer set and dedup miss")
    parser.add_argument("--no-model", action="store_true", help="measure keywords alone")
    options = parser.parse_args()
    if not options.no_model:
        model.download()
    for name in [options.only] if options.only else measures if options.data else ["developer", "own_words"]:
        measures[name](options)
