"""The one gate on the way out: who sees a memory, and who sees a secret.

Every `View` has a gate, and the usual one is the narrowest: what a model that works in this project may be told. A
reader that needs more has to ask for it with a `Reach`.
"""

from dataclasses import replace
from enum import Flag, auto
from typing import TypeVar

from mematrix.language.secrets import MASK, mask_secrets
from mematrix.model.fields import Sort
from mematrix.model.record import MANUAL, WORDED_FIELDS, Record
from mematrix.project.finding import Project

AnyRecord = TypeVar("AnyRecord", bound=Record)


class Reach(Flag):
    """What a reader is given beyond this project's memories that hold no secret."""

    HERE = 0
    OTHER_PROJECTS = auto()
    MASKED = auto()  # a memory that holds a secret is listed, with the secret masked
    ALLOWED_SECRETS = auto()  # what was saved with --allow-secret
    SECRETS = auto()
    OWN = OTHER_PROJECTS | MASKED  # for counting, comparing and changing all of the user's memories
    WHOLE = OTHER_PROJECTS | SECRETS


def is_elsewhere(here: Project, record: Record) -> bool:
    """Whether it is a personal memory of another project, and so is not true here.

    A folder or submodule also sees the memories of the repository around it, but not its states or handoffs.
    """
    if not record.project or here.has(record):
        return False
    return bool(record.key) or not here.is_inside(record.project)


def sees(here: Project, reach: Reach, record: Record) -> bool:
    if is_elsewhere(here, record) and Reach.OTHER_PROJECTS not in reach:
        return False
    return not is_withheld(reach, record) or Reach.MASKED in reach


def is_withheld(reach: Reach, record: Record) -> bool:
    if not record.secret or Reach.SECRETS in reach:
        return False
    # Our commands refuse a secret without --allow-secret, so one that nobody typed into a file was saved on purpose.
    is_allowed = record.signed and not record.retouched and record.source != MANUAL
    return not (is_allowed and Reach.ALLOWED_SECRETS in reach)


def masked(reach: Reach, record: AnyRecord) -> AnyRecord:
    """The record as this reader may be shown it."""
    if not is_withheld(reach, record):
        return record
    changes = {}
    for field in WORDED_FIELDS:
        value = getattr(record, field.name)
        hidden = tuple(map(mask_secrets, value)) if field.sort is Sort.LIST else mask_secrets(value)
        if hidden != value:
            changes[field.name] = hidden
    # If no field shows a secret by itself, its key, its heading or the lines around it say that the text is one.
    return replace(record, **(changes or {"text": MASK}))  # type: ignore[arg-type]
