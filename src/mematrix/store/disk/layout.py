"""A store's folder: which files in it hold memories, and what a new one is given."""

import os
import re
from collections import deque
from collections.abc import Container, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date

from mematrix.data import DATA_FOLDER
from mematrix.errors import Problem, StorageError
from mematrix.i18n import marked
from mematrix.model.place import ARCHIVED, Place
from mematrix.store.disk import files, git
from mematrix.store.disk.encoding import decode
from mematrix.store.disk.folders import closed_to_others, state_folder

FOLDER_NAME = ".mematrix"
FORMAT = 1
ARCHIVE = ".archive"

_ATTRIBUTES = (
    "# Two branches that both add memories keep both.\n*.md text eol=lf merge=union\n*.MD text eol=lf merge=union\n"
)
_IGNORED = f".lock\n.usage/\n.*{files.TEMP_SUFFIX}\n.*{files.JOURNAL_SUFFIX}\n"

# These words of a store's README are file format: they are read back, so they are never reworded or translated.
_PERSONAL_TITLE = "# Personal memory"
_PROJECT_ID_LABEL = "Project id: "
# Our own "kept by Mematrix in format 1", or a line that says only "format: 1". Other sentences may name other formats.
_FORMAT_NOTE = r"(?im)(?:Mematrix\s+in\s+format\s+|^format(?: version)?[ :=]+(?=\d{1,3}\.?\s*$))(\d{1,6})\b"

# Syncthing's and ownCloud's names, then those of Dropbox, Nextcloud and Seafile. "x (conflict rules).md" is a topic.
_CONFLICT_COPY = (
    r"(?i)(?:\.sync-conflict-[\w-]*|_conflict-\d{8}-\d{6})$"
    r"| ?\([^()]*(?:conflicted copy|case conflict|conflict[^()]*\d{4}|冲突副本|衝突的複本|競合コピー)[^/]*\)$"
)
# A file or folder of a store that is read. It can't lead out of its folder, as a drive's name would on Windows.
FILE_NAME = r"(?![.#~]|\w:)[^/\\\x00-\x1f\ufffd%s]+" % (":" if os.name == "nt" else "")
_MERGETOOL_COPY = r"_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\.md$"


@dataclass(eq=False, repr=False)
class Listing:
    """The files found in a store's folder. Names are relative to it, with forward slashes."""

    stamps: dict[str, int] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)  # the old days, if only recent ones were asked for
    leftovers: list[str] = field(default_factory=list)  # of interrupted writes
    problems: list[Problem] = field(default_factory=list)
    tracked: set[str] = field(default_factory=set)  # the link targets that git has listed as tracked so far


def is_inside(path: files.Where, root: files.Where) -> bool:
    """Whether `path`, with its links followed, is one of the project's own files."""
    below = os.path.realpath(path).removeprefix(os.path.join(os.path.realpath(root), ""))
    return not os.path.isabs(below) and ".git" not in below.lower().split(os.sep)


def original_name(name: str) -> str:
    """The file that a sync tool's conflict copy is a copy of; any other file's own name."""
    stem = name[:-3]
    if "(" not in stem and "conflict-" not in stem:  # spares most commands the compiling of the pattern
        return name
    return re.sub(_CONFLICT_COPY, "", stem) + name[-3:]


def is_conflict_copy(name: str) -> bool:
    return original_name(name) != name


def day_of(name: str) -> date | None:
    """The day of a timeline file, however its name spells it."""
    stem = original_name(name)[:-3].partition("/")[2]
    try:
        return date.fromisoformat(stem)
    except ValueError:
        from mematrix.language.dates import calendar_day

    last = stem.rpartition("/")[2]
    for spelling in (last, stem, *re.findall(r"(?<!\d)\d{4}[-_.年]?\d\d?[-_.月]?\d\d?(?!\d)", last)[:1]):
        try:
            return calendar_day(spelling)
        except ValueError:
            continue
    return None


@dataclass(frozen=True, slots=True)
class Store:
    folder: str
    project_root: str | None = None  # None for the user's store

    def path(self, name: str) -> str:
        return os.path.join(self.folder, *name.split("/"))

    def name_of(self, path: str) -> str:
        return path[len(self.folder) + 1 :].replace(os.sep, "/")

    def kept(self) -> "Store":
        """Where this machine keeps the words of projects' archives for this user. Nothing syncs or commits it."""
        return Store(os.path.join(state_folder(), f"kept-{files.name_for(self.folder)}"))

    def exists(self) -> bool:
        return os.path.isdir(self.folder)

    def allows(self, path: str, tracked: set[str] | None = None) -> bool:
        """Whether a path in the store may be read and written.

        A link that came with a clone must not lead to text that the repository could not have committed itself.
        `tracked` keeps git's answers between calls.
        """
        if self.project_root is None or not (real := self._link_target(path)):
            return True
        root = os.path.realpath(self.project_root)
        if tracked is None:
            tracked = set()
        if real in tracked:
            return True
        if not is_inside(real, root):
            return False
        own = real.removeprefix(os.path.join(os.path.realpath(self.folder), ""))
        is_topic = not os.path.isabs(own) and own.lower().endswith(".md") and f"{os.sep}." not in os.sep + own
        if not git.enclosing(root) or (is_topic and not self._link_target(self.folder)):
            return True
        # If the store's folder is itself a link, its files are ours to make, so they need only not be ignored.
        if real == os.path.normpath(os.path.join(os.path.realpath(self.folder), self.name_of(path))):
            return git.run(root, "check-ignore", "--", real) == ""
        names = git.run(root, "--literal-pathspecs", "ls-files", "-z", "--recurse-submodules", "--", real) or ""
        tracked.update(os.path.normpath(os.path.join(root, name)) for name in names.split("\0") if name)
        return bool(names)

    def _link_target(self, path: str) -> str:
        """Where a path in the project leads, if there is a link on its way from the project's root."""
        root, real = self.project_root or "", os.path.realpath(path)
        direct = os.path.join(os.path.realpath(root), os.path.relpath(path, root))
        if os.path.normcase(real) == os.path.normcase(direct):
            return ""
        return real

    def place_of(self, name: str) -> Place:
        """The scope and topic of what a file holds."""
        if name.startswith(f"{ARCHIVE}/"):
            return ARCHIVED
        stem = original_name(name)[:-3]
        if self.project_root:
            return Place(f"project/{stem}")
        if name.startswith("timeline/") and (day := day_of(name)):
            return Place.of_day(day)
        return Place(stem)

    def name_for(self, place: Place) -> str:
        return f"{place.topic if self.project_root else place}.md"

    def scan(self, since: date | None = None, wanted: Container[str] = ()) -> Listing:
        """List the memory files, with one stat for each. With `since`, older days are skipped unless `wanted`."""
        listing = Listing()
        tops = ["global/", "timeline/", f"{ARCHIVE}/"]
        if self.project_root:
            tops = ["", f"{ARCHIVE}/"]
        for top in tops:
            oldest = since.isoformat() if since and top == "timeline/" else ""
            for prefix, entries in self._folders(top, listing):
                is_linked = bool(self.project_root and self._link_target(self.path(prefix)))
                for entry in entries:
                    name = entry.name
                    if name[0] in ".#~":  # editors' swap and backup files, and ours
                        if name.endswith((files.TEMP_SUFFIX, files.JOURNAL_SUFFIX)):
                            listing.leftovers.append(self.path(prefix + name))
                    elif name[-3:].lower() != ".md" or ("_" in name and re.search(_MERGETOOL_COPY, name)):
                        continue
                    elif (
                        name[:10] < oldest
                        and name[4:5] == name[7:8] == "-"
                        and name.isascii()
                        and prefix + name not in wanted
                    ):
                        listing.skipped.add(prefix + name)
                    elif prefix or original_name(name).lower() != "readme.md":
                        self._list_file(prefix + name, entry, listing, is_linked)
        if listing.stamps and not self.project_root:
            closed_to_others(self.folder)  # git or a sync tool may have made it
        return listing

    def _list_file(self, name: str, entry: os.DirEntry[str], listing: Listing, is_linked: bool) -> None:
        if (is_linked or entry.is_symlink()) and not self.allows(path := self.path(name), listing.tracked):
            listing.problems.append(self.outside_error(path).problem)
            return
        try:
            if not name.isascii():
                name.encode()
            listing.stamps[name] = files.stamp(entry.stat())
        except UnicodeEncodeError:
            path = os.fsencode(self.path(name)).decode(errors="backslashreplace")
            cause = marked("the name is not UTF-8, so it was not read.")
            listing.problems.append(Problem("unreadable", cause, marked("Rename it."), path))
        except OSError as error:
            if entry.is_symlink():
                listing.problems.append(files.read_error(self.path(name), error, marked("Mend the link.")).problem)

    def _folders(self, top: str, listing: Listing) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
        """The files under a folder. Links to folders are followed last, so that each is read once, by its own name."""
        waiting, seen = deque([top]), set()
        while waiting:
            prefix = waiting.popleft()
            if prefix != top:
                real = os.path.join(os.path.realpath(self.path(prefix)), "")
                if real in seen or os.path.join(os.path.realpath(self.path(top)), "").startswith(real):
                    continue
                seen.add(real)
            with ExitStack() as open_folder:
                entries = self._folder(prefix, listing, open_folder)
                # Asking an entry what it is costs no system call unless it is a link.
                inner = {entry for entry in entries if not entry.is_file(follow_symlinks=False) and _is_folder(entry)}
                yield prefix, [entry for entry in entries if entry not in inner] if inner else entries
            for entry in sorted(inner, key=lambda entry: entry.name):
                if entry.name.startswith("."):
                    continue
                if entry.is_symlink():
                    waiting.append(f"{prefix}{entry.name}/")
                else:
                    waiting.appendleft(f"{prefix}{entry.name}/")

    def _folder(self, prefix: str, listing: Listing, open_folder: ExitStack) -> list[os.DirEntry[str]]:
        folder = os.path.normpath(self.path(prefix))
        if not self.allows(folder, listing.tracked):
            listing.problems.append(self.outside_error(folder).problem)
            return []
        try:
            where: str | int = folder
            if os.scandir in os.supports_fd:  # then each stat looks up one name, not a whole path
                where = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                open_folder.callback(os.close, where)
            with os.scandir(where) as found:
                return list(found)
        except OSError as error:
            # Windows says "not found" also when the store is a file.
            if isinstance(error, FileNotFoundError) and not os.path.isfile(self.folder):
                return []
            listing.problems.append(files.read_error(folder, error).problem)
            return []

    def outside_error(self, path: str) -> StorageError:
        if self.project_root and is_inside(path, self.project_root):
            cause = marked(
                "it links to something that git does not list as tracked, so it is neither read nor written."
            )
            remedy = marked("If the whole team may read that, `git add` it. If not, remove the link.")
            return files.refusal(path, cause, remedy)
        cause = marked("it links to somewhere outside the project, so it is neither read nor written.")
        return files.refusal(path, cause, marked("Replace the link with a real file."))

    def _readme(self) -> str:
        """The README's text. What we look for in it is ASCII, which reads the same in UTF-8 as in any code page."""
        path = self.path("README.md")
        if not self.allows(path):
            return ""
        return decode(files.contents(path), "utf-8").readable

    def is_personal(self) -> bool:
        return _PERSONAL_TITLE in self._readme()[:40]

    def project_ids(self) -> list[str]:
        """The ids in the README. There are two after merging two clones that each made a workspace."""
        return sorted(rest[:8] for rest in self._readme().split(_PROJECT_ID_LABEL)[1:] if rest[:8].isalnum())

    def check_format(self) -> None:
        found = max(map(int, re.findall(_FORMAT_NOTE, self._readme())), default=FORMAT)
        if found > FORMAT:
            cause = marked("it is in format {found}, and this Mematrix writes format {ours}, so nothing was changed.")
            remedy = marked("Upgrade Mematrix. Until then you can still recall from it.")
            raise files.refusal(self.folder, cause, remedy, code="format", found=found, ours=FORMAT)

    def make_folder(self) -> None:
        if not self.allows(self.folder):
            raise self.outside_error(self.folder)
        with files.saving(self.folder):
            files.make_folder(self.folder, 0o777 if self.project_root else 0o700)
        if not self.project_root:
            closed_to_others(self.folder)

    def lay_out(self, project_id: str = "") -> list[str]:
        """Add whichever of a new store's files are missing, and name them. Hold the lock."""
        template, folders = "readme-user.md", [ARCHIVE, "timeline"]
        topics = ("global/profile", "global/technical", "global/preferences")
        if self.project_root:
            template, folders = "readme-project.md", [ARCHIVE]
            topics = ("architecture", "conventions", "troubleshooting")
        with open(os.path.join(DATA_FOLDER, template), "rb") as file:
            readme = file.read().decode().replace("{project_id}", project_id)
        for name in folders:
            with files.saving(self.path(name)):
                files.make_folder(self.path(name))
        wanted = {".gitignore": _IGNORED, ".gitattributes": _ATTRIBUTES}
        present = {name.lower() for name in self.scan(date.max).stamps}
        wanted |= {f"{topic}.md": title_of(topic) for topic in topics if f"{topic}.md" not in present}
        wanted["README.md"] = readme  # last, because it marks the store as complete
        made = [name for name in wanted if not os.path.lexists(self.path(name))]
        for name in made:
            files.replace(self.path(name), wanted[name].encode())
        return made


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def title_of(topic: str) -> str:
    """How a new file begins."""
    title = topic.rpartition("/")[2]
    return f"# {title[:1].upper()}{title[1:]}\n\n"
