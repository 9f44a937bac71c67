"""The ids by which a repository is known, and what it is part of. The hook loads this, so git is seldom run."""

import os
import re
import zlib
from collections.abc import Iterator

from mematrix.model.record import spell_id
from mematrix.project import known
from mematrix.project.git_config import origin
from mematrix.store.disk import git
from mematrix.store.disk.git import Repository
from mematrix.store.disk.layout import Store

# Hosts that have other addresses for the same repository, and the one spelling that we use.
_SPELLINGS = (
    (r"^(?:alt)?ssh\.(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+/[^/]+)/", r"dev.azure.com/\1/_git/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
)


def short_id(name: str) -> str:
    number = zlib.crc32(os.fsencode(name))
    return spell_id(bytes(number >> shift & 31 for shift in range(0, 30, 5)))


def path_id(root: str) -> str:
    return short_id(os.path.realpath(root))


def joint_id(first: str, second: str) -> str:
    return f"~{short_id(f'{first} {second}')}"


def address_ids(repository: Repository, address: str) -> list[str]:
    """Ids that all clones of an address share, however each spells it."""
    if not (address := address.removeprefix("file://")):
        return []
    if ":" in address[2:]:
        # Only a URL has a port. In `host:2024/shop`, the number is the owner.
        name = _host_and_path(address, r":\d+/|:/?" if "://" in address else ":/?")
        for pattern, spelling in _SPELLINGS:
            if "ssh." in name or "visualstudio" in name:  # spares most hooks the compiling of the patterns
                name = re.sub(pattern, spelling, name)
        return [short_id(name)]
    path = os.path.join(repository.main_root, address.removesuffix("/.git"))
    source = Repository.at(path)
    if source and source.own_id:
        return [path_id(path), source.own_id]
    return [path_id(path)]


def origin_ids(repository: Repository) -> list[str]:
    return address_ids(repository, origin(repository))


def earlier_origin_id(repository: Repository) -> str:
    """The id that version 0.2.0 gave the origin, and so the one in the labels that it wrote."""
    return short_id(_host_and_path(origin(repository), r":\d+/|:/?"))


def _host_and_path(address: str, separator: str) -> str:
    name = re.sub(separator, "/", address.rpartition("://")[2].rpartition("@")[2])
    return name.lower().rstrip("/").removesuffix(".git")


def other_checkouts(repository: Repository, home: str) -> Iterator[Repository]:
    """The other repositories on this machine in which something was saved."""
    for root, _, _ in known.noted(Store(home)):
        other = git.enclosing(root)
        if other and other.own_id and os.path.realpath(other.common) != os.path.realpath(repository.common):
            yield other


def is_copy(repository: Repository, home: str) -> bool:
    """Whether its id came with a copy of another checkout's folder. Two copies with no address are left as one."""
    return any(
        other.own_id == repository.own_id
        and os.path.getctime(other.id_file) < os.path.getctime(repository.id_file)
        and (origin(other) or origin(repository))
        for other in other_checkouts(repository, home)
    )


def superproject(repository: Repository) -> Repository | None:
    """The repository that has this one as a submodule."""
    folder, name = os.path.split(repository.root)
    if not (name and (outer := git.enclosing(folder))):
        return None
    below = os.path.relpath(repository.root, outer.root).replace(os.sep, "/")
    settings = (line.partition("=") for line in git.text_of(outer.root, ".gitmodules").splitlines())
    if any((key.strip(), value.strip(' \t"')) == ("path", below) for key, _, value in settings):
        return outer
    return None
