"""Inferring an imported memory's kind. Where nothing suggests one, it stays empty."""

import re

from mematrix.language.headings import suggested_kind
from mematrix.language.openings import about_user, is_standing_instruction
from mematrix.language.tokens import fold
from mematrix.model.kinds import KINDS

# Other tools' words for a kind.
_NAMES = {"feedback": "preference", "user": "fact", "project": "fact", "reference": "fact", "pattern": "convention"}


def named_kind(name: str) -> str:
    """The kind that a type or category means. A state needs a key, so no name alone makes one."""
    name = fold(name).strip().lower()
    kind = name if name in KINDS else _NAMES.get(name) or suggested_kind(name) or ""
    return "fact" if kind == "state" else kind


def inferred_kind(text: str, context: str) -> str:
    """`context` is the kind that the headings or the file suggest."""
    if category := re.match(r"\[(\w[\w -]{1,30})\] ", text):  # Basic Memory
        context = named_kind(category[1]) or context
    if context not in ("", "fact", "convention") or text.startswith(("```", "~~~", "|")):
        return context
    plain = re.sub(r"^\W+", "", text[:200].partition("\n")[0].replace("*", ""))
    if is_standing_instruction(plain):
        return "rule"
    return "preference" if about_user(plain) == "global/preferences" else context
