"""The settings that we need from git's config. Git itself reads them.

Every hook needs them, and starting git would slow it down. So an answer is noted in the cache folder, and is used for
as long as the config files are unchanged.
"""

import json
import os
import re
import zlib
from contextlib import suppress
from datetime import date

from mematrix.errors import StorageError
from mematrix.store.disk import files, git
from mematrix.store.disk.folders import cache_folder
from mematrix.store.disk.git import Repository

_LONGEST_NAME = 60
_CREDENTIALS = r"(?<!file)://.*@"


def user_name(repository: Repository | None) -> str:
    """The name that git would put on a commit here, or nothing."""
    if not repository:
        return ""
    home = os.environ.get("HOME") or os.path.expanduser("~")
    config_home = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    own_files = [f"{home}/.gitconfig", f"{config_home}/git/config", os.environ.get("GIT_CONFIG_GLOBAL", "")]
    name = os.environ.get("GIT_AUTHOR_NAME") or "".join(_values(repository, ["--get", "user.name"], own_files))
    return " ".join(name.split())[:_LONGEST_NAME]


def remotes(repository: Repository) -> list[tuple[str, str]]:
    """The name and address of each remote, without any user name or password in it."""
    # With --file, git also answers in a repository that another user owns.
    question = ["--file", os.path.join(repository.common, "config"), "--get-regexp", r"^remote\..*\.url$"]
    settings = (value.partition("\n") for value in _values(repository, question, []))
    return [(key.removeprefix("remote.").removesuffix(".url"), address) for key, _, address in settings]


def origin(repository: Repository) -> str:
    return next((address for name, address in remotes(repository) if name == "origin"), "")


def _values(repository: Repository, question: list[str], other_files: list[str]) -> list[str]:
    """What `git config` answers. It is asked again when the repository's config or one of `other_files` changes."""
    other_files = [os.path.join(repository.common, "config"), *other_files]
    return cached(repository, ["config", "--null", "--show-origin", *question], other_files)[1::2]


def cached(repository: Repository, question: list[str], other_files: list[str]) -> list[str]:
    """The NUL-separated fields that git answers with, noted for as long as `other_files` are unchanged."""
    key = files.name_for(f"{repository.root} {question}")
    path = os.path.join(cache_folder(), f"git-{question[0]}-{key}.json")
    fields: list[str] = []
    with suppress(ValueError, TypeError):
        watched, state, noted = json.loads(files.contents(path))
        fields = list(noted)
        if state == _state([*watched, *other_files]):
            return fields

    answer = git.run(repository.root, *question)
    if answer is None:
        return fields  # Git is not on this agent's PATH, so its last answer stands.
    fields = [re.sub(_CREDENTIALS, "://", field) for field in answer.split("\0")[:-1]]
    # `git config` names the file that gave each value.
    watched = [os.path.join(repository.root, one.removeprefix("file:")) for one in fields if one.startswith("file:")]
    with suppress(StorageError):  # a sandbox may forbid it
        files.replace(path, json.dumps([watched, _state([*watched, *other_files]), fields]).encode())
    return fields


def _state(paths: list[str]) -> int:
    """A checksum of what git's answer depends on."""
    variables = {name: os.environ[name] for name in sorted(os.environ) if name.startswith("GIT_CONFIG")}
    # Git names only the files that gave a value. With the day, a change to any other file shows by tomorrow.
    facts: list[object] = [date.today(), variables]
    for path in paths:
        with suppress(OSError):
            facts.append((path, files.stamp(os.stat(path))))
    return zlib.crc32(ascii(facts).encode())
