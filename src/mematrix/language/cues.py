"""Words that hint at what sort of statement a memory is. They only ever raise a question for `review`."""

import re

from mematrix.language.tokens import fold

_CHANGE = re.compile(
    r"(?<![.\w])(?:now|no longer|any ?more|instead|moved|switched|changed|replaced|migrated|upgraded|raised|lowered)\b"
    r"|改[为成用到]|换[成用到]|不再|现在|迁[到移]|升级?到|调[到成]"
)
_EVENT = re.compile(
    r"^(?:i |we |just )*(?:[a-z]+[a-df-z]ed|ran|made|wrote|built|found|got|had|did|sent|spent|met|took|went|saw)\b"
    r"|\b(?:today|yesterday|tonight|this (?:morning|afternoon)|last night)\b|[今昨][天晚]|刚|(?<![为除])了"
)
_NEGATION = re.compile(r"\b(?:no|not|never|avoid|cannot|without)\b|n['’]t\b|[不别没勿禁]")
_THIS_PROJECT = re.compile(
    r"\bthis (?:project|repo|repository|codebase|monorepo|service|app)\b|(?:这个|本|该)(?:项目|仓库|工程|代码库|服务)"
)
_PATH = re.compile(r"(?<![\w/~.:-])(?:\./)?((?:[\w-][\w.-]*/)+[\w.-]*)", re.ASCII)
_NUMBER = re.compile(r"\d+")
_READ = 400  # characters


def _plain(text: str) -> str:
    return fold(text[:_READ]).lower()


def announces_change(text: str) -> bool:
    return bool(_CHANGE.search(_plain(text)))


def reports_event(text: str) -> bool:
    """Whether it tells what happened, which no later memory makes untrue."""
    return bool(_EVENT.search(_plain(text)))


def says_this_project(text: str) -> bool:
    return bool(_THIS_PROJECT.search(_plain(text)))


def names_project(text: str, name: str) -> bool:
    """Projects have names like "app" and "docs", so a plain word counts only where it is used as a name."""
    text, name = _plain(text), _plain(name)
    if name not in text:
        return False
    word = rf"(?<![a-z0-9_/.-]){re.escape(name)}(?![a-z0-9_-])"
    before, after = r"(?:^|\b(?:in|for|on|of) |在 ?)`?", "`?(?:['’]s| (?:repo|project|codebase)| ?(?:项目|仓库|里|的))"
    as_name = f"{before}{word}|{word}{after}"
    return bool(re.search(as_name if name.isalpha() else word, text))


def negations(text: str) -> int:
    return len(_NEGATION.findall(_plain(text)))


def numbers(text: str) -> set[str]:
    return set(_NUMBER.findall(fold(text)))


def without_numbers(text: str) -> str:
    return _NUMBER.sub("", _plain(text))


def named_paths(text: str) -> list[str]:
    """The relative paths in a text that have at least two parts, such as `src/api`."""
    paths = (path.rstrip("./") for path in _PATH.findall(text[:_READ]))
    return [path for path in paths if "/" in path and ".." not in path]
