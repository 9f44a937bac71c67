"""Deciding what sync does to each file, so that no agent loses instructions and nobody loses a line."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from mematrix.agents.opencode import fallback_of
from mematrix.agents.registry import AGENTS, SYNC_FILES
from mematrix.errors import Problem, StorageError
from mematrix.features.blocks.block import paragraph
from mematrix.features.blocks.block_reading import Typed, read_body
from mematrix.features.blocks.context import below, imports, unasked_repository
from mematrix.features.blocks.context_file import ContextFile, file_error, marker_error
from mematrix.features.blocks.targets import why_refused
from mematrix.i18n import marked, plural, tr
from mematrix.language.protocol import PROJECT_TITLE
from mematrix.model.limits import spell_size
from mematrix.store.disk import files
from mematrix.store.disk.layout import FOLDER_NAME, is_inside
from mematrix.store.markdown.markers import MarkerError, lines_of

_TOO_LONG = marked("with the block it is too long: {agent} cuts it at {limit}.")
_HIDING = marked("it holds only the block, and hides what is written in {name} from {agent}.")
_IF_WANTED = marked("If you want it there, run `mematrix sync --global --force` once.")
_PROSE_SUFFIXES = ("", ".md", ".mdc", ".mdx", ".markdown", ".txt")
# The files whose `@path` imports are followed by the agent that we write them for.
_IMPORTERS = {agent.sync_file for agent in AGENTS.values() if agent.sync_file in agent.imports_in}
# Each of these files, by existing, keeps an agent from reading another.
_HIDES = {
    group[0]: (group[1], agent)
    for agent in AGENTS.values()
    for group in agent.project_context
    if group[0] == agent.sync_file and group[1:]
}
# Zed reads only the first of these that exists.
_ZED_READS = (
    ".cursorrules", ".windsurfrules", ".clinerules", ".github/copilot-instructions.md", "AGENT.md", "AGENTS.md",
    "CLAUDE.md", "GEMINI.md",
)  # fmt: skip


@dataclass(frozen=True, slots=True)
class Step:
    """What is to become of one file."""

    path: str
    status: str  # created, updated, unchanged, removed, covered or skipped
    file: ContextFile | None = None
    text: str | None = None  # its new text and bytes; with `removed`, None deletes it
    data: bytes | None = None
    covered_by: str | None = None
    problem: Problem | None = None  # why it is skipped
    is_failure: bool = False
    typed: tuple[Typed, ...] = ()
    cautions: tuple[Problem, ...] = ()  # what an agent will miss of the file, though it is in sync

    @property
    def changes(self) -> bool:
        return self.status in ("created", "updated", "removed")


def failed(path: str, problem: Problem, typed: tuple[Typed, ...] = ()) -> Step:
    return Step(path, "skipped", problem=problem, is_failure=True, typed=typed)


@dataclass(frozen=True, kw_only=True)
class Planner:
    """Plans one run over a project's files, or with no `root`, over the user's. It writes nothing."""

    body: Callable[[ContextFile], str]  # what goes in this file's block
    earlier: Callable[[ContextFile], Iterable[str]]  # other bodies that count as up to date
    root: str | None
    wanted: Collection[str]  # these get a block
    marked: Sequence[str] = ()  # these are looked after only if they have one
    named: bool = False  # the user gave `wanted` with --target
    remove: bool = False
    force: bool = False
    adopted: Collection[Typed] = ()

    @cached_property
    def paths(self) -> dict[str, str]:
        """Each with the file that it leads to."""
        return {path: os.path.realpath(path) for path in (*self.wanted, *self.marked)}

    def plan(self, path: str) -> Step | None:
        """None for a file that has no block and is to get none."""
        try:
            step = self._plan(path)
            return step and replace(step, cautions=tuple(self._cautions(step)))
        except MarkerError as error:
            return failed(path, marker_error(path, error).problem)
        except StorageError as error:
            return failed(path, error.problem)

    def _plan(self, path: str) -> Step | None:
        if (twin := self._written_as(path)) != path:
            if path in self.wanted and not self.remove:
                return Step(path, "covered", covered_by=twin)
            return None
        file = self._read(path)
        if self.root and not (self.named or self.remove) and (file.block or self._is_wanted(path)):
            causes = [why_refused(name, self.root, has_block=bool(file.block)) for name in self._same_files(path)]
            if all(causes):
                remedy = tr("Take it out of `sync.targets`. If you do want the block there, name it with --target.")
                raise file_error(path, causes[0], remedy)
        is_projects = not self.root and any(line.strip("# \r\n") == PROJECT_TITLE for line in file.block)
        if (is_projects or not file.block) and (self.remove or not self._is_wanted(path)):
            return None
        if is_projects:
            raise file_error(path, tr("it holds a project's memory block."), tr("Give the agent a file of its own."))
        if not file.block and (step := self._instead_of_a_block(file)):
            return step
        pointer = self._pointer(file)
        body = pointer + self.body(file)
        if file.block:
            ours = read_body(lines_of(body))
            found = read_body(file.block[1:-1], len(file.above) + 2, known=ours.meanings)
            kept = {one.meaning for one in self.adopted}
            if not self.force and (typed := tuple(one for one in found.typed if one.meaning not in kept)):
                return failed(path, self._typed_problem(path, typed), typed)
            # Keep a formatter's layout, or its commit hook and ours would undo each other for ever.
            outlines = (read_body(lines_of(pointer + one)).outline for one in self.earlier(file))
            if not self.remove and (found.outline == ours.outline or found.outline in outlines):
                return Step(path, "unchanged", file, file.decoded.text, file.data)
        files.check_writable(path)
        if self.remove:
            if (text := file.without_block()) is None:
                return Step(path, "removed", file)
            return Step(path, "removed", file, text, file.encode(text))
        text = file.with_block(body, has_pointer=bool(pointer))
        data = file.encode(text)
        file.check_readable(text)
        return Step(path, "updated" if file.status else "created", file, text, data)

    def _typed_problem(self, path: str, typed: Sequence[Typed]) -> Problem:
        command = "mematrix sync"
        if not self.root:
            command += " --global"
        if self.remove:
            command += " --remove"
        cause = plural(
            len(typed),
            "someone has written inside the memory block, so this file was left as is.",
            "someone has written inside the memory block in {n} places, so this file was left as is.",
        )
        remedy = tr("`{command} --adopt` makes memories of it, and `{command} --force` discards it.", command=command)
        return Problem("typed-in-block", cause, remedy, path, typed[0].line)

    def _same_files(self, path: str) -> list[str]:
        real = os.path.realpath(path)
        return [other for other, target in self.paths.items() if target == real]

    def _written_as(self, path: str) -> str:
        """Of the names that lead to one file, the one under which it is written and reported."""
        if self.root and not is_inside(path, self.root):
            return path
        return min(self._same_files(path), key=os.path.islink, default=path)

    def _is_wanted(self, path: str) -> bool:
        return any(other in self.wanted for other in self._same_files(path))

    def _read(self, path: str) -> ContextFile:
        if self.root and not is_inside(path, self.root):
            cause = tr("it leads outside the project's own files, so it was not read.")
            raise file_error(path, cause, tr("Use a real file in the project, or leave it out of `sync.targets`."))
        if self.root and is_inside(path, os.path.join(self.root, FOLDER_NAME)):
            raise file_error(path, tr("it is part of the memory itself."), tr("Sync to a file outside .mematrix/."))
        return ContextFile.read(path)

    def _peek(self, path: str) -> ContextFile | None:
        try:
            return self._read(path)
        except StorageError:
            return None

    def _instead_of_a_block(self, file: ContextFile) -> Step | None:
        """Why a file that has no block should not be given one."""
        path, (folder, name) = file.path, os.path.split(file.path)
        if target := _link_target(file):
            cause = tr("it seems to be a link to {name} that git checked out as a file.", name=target)
            remedy = tr("Set git's core.symlinks to true and check it out again.")
            # This is no failure, or `sync --check` could never pass on Windows.
            return Step(path, "skipped", problem=file_error(path, cause, remedy).problem)
        if "*" in name or os.path.splitext(os.path.realpath(path))[1].lower() not in _PROSE_SUFFIXES:
            raise file_error(path, tr("it is not the name of a Markdown or text file."))
        if not self.root:
            if not self.force and (repository := unasked_repository(path)):
                cause = tr("personal memory would be in the git repository at {root}.", root=repository)
                raise file_error(path, cause, tr(_IF_WANTED))
            return None
        if imported := self._imported_block(file, {os.path.realpath(path)}):
            return Step(path, "covered", covered_by=imported)
        beside = os.path.join(folder, "AGENTS.md")
        if name == "CLAUDE.md" and not file.status and self._is_hand_written(beside, path):
            if self._is_wanted(beside) or ((other := self._peek(beside)) and other.block):
                return Step(path, "covered", covered_by=beside)
            raise file_error(path, tr("making it would hide AGENTS.md from Claude Code."), tr("Sync that instead."))
        return None

    def _imported_block(self, file: ContextFile, seen: set[str]) -> str | None:
        """The file, if any, whose block this one pulls in with `@path`."""
        if os.path.basename(file.path) not in _IMPORTERS:
            return None
        for path in imports(file.path, file.above):
            real = os.path.realpath(path)
            if real in seen or not (other := self._peek(path)) or _link_target(other):
                continue
            seen.add(real)
            if other.block:
                return path
            if further := self._imported_block(other, seen):
                return further
            # If two files import each other, each needs a block of its own.
            leads_back = any(os.path.realpath(one) in seen for one in imports(path, other.outside))
            is_held_back = os.path.basename(path) == "CLAUDE.md" and not other.status
            if self._is_wanted(path) and not leads_back and not is_held_back:
                return path
        return None

    def _is_hand_written(self, path: str, neighbour: str) -> bool:
        """Whether a file may hold instructions that its neighbour lacks."""
        if not os.path.lexists(path) or os.path.isdir(path) or os.path.realpath(path) == os.path.realpath(neighbour):
            return False
        if not (file := self._peek(path)):
            return True
        name = os.path.basename(neighbour)
        return bool(set("".join(file.outside).split()) - {f"@{name}", f"@./{name}", name, f"./{name}"})

    def _fallback(self, path: str) -> tuple[str, str] | None:
        """The file that an agent reads only while this one does not exist, and how to name it."""
        folder, name = os.path.split(path)
        if self.root and name == _ZED_READS[0]:
            later = (one for one in _ZED_READS[1:] if self._is_hand_written(below(folder, one), path))
            return next(((below(folder, one), one) for one in later), None)
        return fallback_of(path, os.environ, in_project=bool(self.root))

    def _pointer(self, file: ContextFile) -> str:
        """Decided when we make the file, so that a later edit to the other one is not drift in this one."""
        if not (fallback := self._fallback(file.path)):
            return ""
        other, name = fallback
        is_due = "pointer" in file.added if file.status else self._is_hand_written(other, file.path)
        if not (is_due and os.path.lexists(other)):
            return ""
        return paragraph(f"Read `{name}` too: it holds more instructions.")

    def _cautions(self, step: Step) -> Iterator[Problem]:
        if not (step.file and step.data) or self.remove:
            return
        if not self.root:
            if not self.force and (repository := unasked_repository(step.path)):
                cause = tr("it is in the git repository at {root}, so no memory is added to it.", root=repository)
                yield Problem("context-file", cause, tr(_IF_WANTED), step.path)
            return
        yield from step.file.decoded.notices(step.path)
        names = {os.path.basename(path) for path in self._same_files(step.path)}
        for agent in AGENTS.values():
            if (limit := agent.context_limit) and agent.reads(names) and len(step.data) > limit:
                cause = tr(_TOO_LONG, agent=agent.title, limit=spell_size(limit))
                remedy = tr("Shorten it, lower `sync.budget`, or move the block up.")
                yield Problem("context-file", cause, remedy, step.path)
        folder, name = os.path.split(step.path)
        if name not in _HIDES or step.file.added != ["file"] or "".join(step.file.outside).strip():
            return
        other, agent = _HIDES[name]
        if self._peek(hidden := os.path.join(folder, other)) and self._is_hand_written(hidden, step.path):
            cause = tr(_HIDING, name=other, agent=agent.title)
            yield Problem("context-file", cause, tr("Delete it, then sync again."), step.path)


def _link_target(file: ContextFile) -> str | None:
    """Where git can't make links, it writes a file that holds only the link's target."""
    name = file.decoded.text.strip()
    if not 0 < len(name) < 260 or file.block or len(file.above) > 1 or name.startswith("@"):
        return None
    is_a_name = name.rpartition("/")[2] in SYNC_FILES and " " not in name
    if is_a_name or os.path.isfile(below(os.path.dirname(file.path), name)):
        return name
    return None
