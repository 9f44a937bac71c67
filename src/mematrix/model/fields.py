"""How a record declares a field. The comment, the index, merging, export and the secret check all follow from that."""

import dataclasses
from enum import Enum
from typing import Any


class Sort(Enum):
    """The sort of value that a field holds."""

    TEXT = "text"
    TIME = "time"
    LIST = "list"
    SWITCH = "switch"


class Merge(Enum):
    """What a field holds after two memories have become one."""

    KEPT = "the value of the memory that stays; undoing the merge leaves it alone"
    DECIDED = "that value too, unless the merge has a reason to change it"
    EITHER = "on if it is on in either"
    UNION = "the items of both, whatever their case"
    ITEMS = "the items of both, where case counts"
    TIES = "the files of both, each with its newer checksum"
    CLAUSES = "the clauses of both, less those that say the same"


@dataclasses.dataclass(eq=False, repr=False)
class Field:
    sort: Sort
    comment: str  # its name in a memory's comment, if it is written there
    export: str  # its name in an export, if it is exported
    merge: Merge
    has_words: bool  # people type it, so it could hold a secret
    name: str = ""


_EMPTY = {Sort.TEXT: "", Sort.TIME: None, Sort.LIST: (), Sort.SWITCH: False}


def declare(
    sort: Sort,
    *,
    comment: str = "",
    export: str = "",
    merge: Merge = Merge.KEPT,
    has_words: bool = False,
    empty: object = None,
) -> Any:
    """A dataclass field that is stored. `empty` is its default, where that is not the usual one for its sort."""
    default = _EMPTY[sort] if empty is None else empty
    return dataclasses.field(default=default, metadata={"stored": Field(sort, comment, export, merge, has_words)})


def declared(record_class: type) -> tuple[Field, ...]:
    """The stored fields of a class, in the order in which they are written."""
    stored = (one for one in dataclasses.fields(record_class) if one.metadata)
    return tuple(dataclasses.replace(one.metadata["stored"], name=one.name) for one in stored)
