"""One person's memories in several projects, asked for in other words: as questions, prompts, changes and failures."""

import json
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import mean

from scratch import load, scratch_home

from mematrix import Mematrix


class Person:
    def __init__(self, data, folders, libraries):
        self.data, self.folders, self.libraries = data, folders, libraries
        self.refs = {}
        for project, memory in libraries.items():
            self.refs |= load(memory, [one for one in data["memories"] if one.get("project") == project])

    def _refs(self, memories):
        return {self.refs[one.id] for one in memories}

    def questions(self):
        """The share that have an answer in the first five, and how often a result is called strong."""
        answered, strong, wrongly_strong = [], [], []
        for one in self.data["questions"]:
            found = self.libraries[one.get("project")].recall(one["query"], limit=5, track=False).memories
            sure = [memory for memory in found if memory.match == "strong"]
            if one["evidence"]:
                answered.append(bool(self._refs(found) & set(one["evidence"])))
                strong.append(bool(self._refs(sure) & set(one["evidence"])))
            else:
                wrongly_strong.append(bool(sure))
        unanswerable = f"; a strong match for {sum(wrongly_strong)} of {len(wrongly_strong)} with no answer"
        return (
            f"{mean(answered):.3f} of {len(answered)} (strong {mean(strong):.2f}){unanswerable * any(wrongly_strong)}"
        )

    def _hook(self, project, **event):
        """What the real hook prints for an event of a new session, and the memories that it names."""
        event |= {"session_id": str(uuid.uuid4()), "cwd": str(self.folders[project])}
        command = [sys.executable, "-m", "mematrix", "hook", "claude-code"]
        output = subprocess.run(command, input=json.dumps(event).encode(), capture_output=True, check=True).stdout
        return output, {ref for memory_id, ref in self.refs.items() if memory_id.encode() in output}

    def _hit_and_noise(self, items, event_for):
        hits, noise = [], []
        for one in items:
            _, given = self._hook(one.get("project"), **event_for(one))
            if one["evidence"]:
                hits.append(bool(given & set(one["evidence"])))
            else:
                noise.append(bool(given - set(one["harmless"])))
        return f"hit {mean(hits):.3f} of {len(hits)}, noise {mean(noise):.3f} of {len(noise)}"

    def prompts(self):
        return self._hit_and_noise(
            self.data["prompts"], lambda one: {"hook_event_name": "UserPromptSubmit", "prompt": one["prompt"]}
        )

    def failures(self):
        return self._hit_and_noise(
            self.data["failures"],
            lambda one: _shell("PostToolUseFailure", one) | {"error": f"Exit code 1\n{one['output']}"},
        )

    def commands(self):
        """A command is judged right if it is stopped, with its memory as the reason, just when it should be."""
        right = 0
        for one in self.data["commands"]:
            output, given = self._hook(one.get("project"), **_shell("PreToolUse", one))
            if one["blocked_by"]:
                right += b'"deny"' in output and one["blocked_by"] in given
            else:
                right += not output.strip()
        return f"{right} of {len(self.data['commands'])} judged right"

    def changes(self):
        """The share of changes of mind that have the old memory in `related`."""
        found = []
        for one in self.data["changes"]:
            result = self.libraries[one.get("project")].remember(one["text"], kind=one["kind"], dry_run=True)
            found.append(one["old"] in self._refs(result.related))
        return f"{mean(found):.3f} of {len(found)}"


def _shell(event, item):
    return {"hook_event_name": event, "tool_name": "Bash", "tool_input": {"command": item["command"]}}


@contextmanager
def person(path, *, with_needed_for=False):
    """The first project has a workspace, the others are bare repositories, and the rest is saved from the home."""
    data = json.loads(path.read_text(encoding="utf-8"))
    blocks = {one["ref"]: one["block"] for one in data.get("blocks", ())}
    for one in data["memories"]:
        one["block"] = blocks.get(one["ref"], [])
        if with_needed_for:
            one["needed_for"] = data["needed_for"][one["ref"]]
    projects = list(dict.fromkeys(one["project"] for one in data["memories"] if one.get("project")))
    with scratch_home() as work, ExitStack() as stack:
        for project in projects:
            subprocess.run(["git", "init", "--quiet", work / project], check=True, capture_output=True)
        folders = {project: work / project for project in projects} | {None: Path.home()}
        libraries = {project: stack.enter_context(Mematrix(cwd=folder)) for project, folder in folders.items()}
        libraries[projects[0]].workspace_init()
        yield Person(data, folders, libraries)
