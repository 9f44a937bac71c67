"""The speed of the hook after a session's start. Usage: python benchmarks/hooks.py [--no-model] [--rounds 21]

The store has 10,000 memories, 100 tied to paths and 100 with a command pattern. Every figure is a median of
interleaved runs, as a ratio to the floor of speed.py. The prompt hook is also timed with search by meaning on.
"""

import argparse
import json
import os
import subprocess
import time
from collections import defaultdict
from statistics import median

import corpus
import model
from scratch import scratch_home
from speed import FLOOR, MEMATRIX

from mematrix import Mematrix

LOG = "2026-01-02 03:04:05 INFO worker finished a job in 12 ms\n" * 19_000
ERROR = "QuotaLedgerMismatchError: shard ledger checksum differs from its snapshot"


def timed(command, event=None):
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(event).encode(), capture_output=True, check=True)
    assert not done.stderr, done.stderr
    return time.perf_counter() - start, done.stdout


def prompts(number):
    question = corpus.QUESTIONS[number % len(corpus.QUESTIONS)]
    for name, prompt in {"a question": question, "a megabyte of log": f"{LOG}\n{question}"}.items():
        yield f"prompt, {name}", {"hook_event_name": "UserPromptSubmit", "prompt": prompt}, None


def tool_calls(number):
    with open(".mematrix/notes.md", "a", encoding="utf-8") as file:
        file.write(f"- Typed by hand, note {number}\n")
    time.sleep(0.05)
    timed([MEMATRIX, "recall", "typed"])
    path = f"src/part{number % 100}/handlers.py"
    for name, arguments, answers in (
        ("first after an edit", {"file_path": "docs/guide.md"}, False),
        ("no file", {"command": "git status"}, False),
        ("nothing applies", {"file_path": "docs/guide.md"}, False),
        ("a memory applies", {"file_path": path}, True),
        ("it was given before", {"file_path": path}, False),
    ):
        yield f"file, {name}", {"hook_event_name": "PostToolUse", "tool_input": arguments}, answers


def commands(number):
    for name, event, line, answers in (
        ("nothing applies", {"hook_event_name": "PreToolUse"}, "git status && npm test", False),
        ("it is stopped", {"hook_event_name": "PreToolUse"}, f"cd web && git push mirror{number % 100}", True),
        ("it went well", {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "ok"}}, "npm test", False),
        ("it failed", {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{ERROR}"}, "npm test", True),
    ):
        yield f"command, {name}", {**event, "tool_name": "Bash", "tool_input": {"command": line}}, answers


def measure(label, rounds, *sorts):
    times = defaultdict(list)
    for number in range(rounds):
        for name, event, answers in (case for cases in sorts for case in cases(number)):
            times["floor"].append(timed(FLOOR)[0])
            seconds, output = timed([MEMATRIX, "hook", "claude-code"], {**event, "session_id": f"{label}{number}"})
            assert answers in (None, bool(output)), name
            times[name].append(seconds)
    print(label)
    for name, samples in times.items():
        print(f"  {name:<30}{median(samples) * 1000:8.1f} ms {median(samples) / median(times['floor']):6.2f} × floor")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    if not options.no_model:
        model.download()
    lines, _ = corpus.memories(10_000, 365)
    for number, line in enumerate(lines[200:300]):
        line["paths"] = [f"src/part{number}/**"]
    for number, line in enumerate(lines[300:400]):
        line["block"] = [f"git push mirror{number}"]
    lines[400] = {"text": f"On `{ERROR}`, rebuild the snapshot", "kind": "bug"}
    with scratch_home() as work, Mematrix(cwd=work) as memory:
        os.chdir(work)
        memory.workspace_init()
        memory.remember_batch(lines, force=True)
        measure("Keywords alone", options.rounds, prompts, tool_calls, commands)
        if not options.no_model:
            model.switch_on_with_stand_ins([line["text"] for line in lines])
            memory.semantic("on")
            measure("With the model", options.rounds, prompts)


if __name__ == "__main__":
    main()
