"""Which model we use, where this machine keeps it, and whether it is switched on. Quick to import."""

import os
import sqlite3
from contextlib import closing

from mematrix.errors import Problem
from mematrix.i18n import sentences, tr
from mematrix.store.disk.folders import data_folder

NAME = "ibm-granite/granite-embedding-107m-multilingual"
REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
DOWNLOAD_MB = 223
WIDTH = 384  # numbers in a vector

WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.json"
CHECKSUMS = {
    WEIGHTS: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
    TOKENIZER: "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78",
}
# Made from those two, in forms that a short-lived process can use without reading them whole.
LAYERS, PIECES = "layers.bin", "pieces.sqlite"
_LAYERS_CHECKSUM = "ce74398997fb6f2f15e14592b4fc90515b942226b91c473e36daa0d1b4e3a766"
# A file gets this modification time once it has been checked, so any later change shows without reading it.
CHECKED_AT = 1_700_000_000


def model_folder() -> str:
    return os.path.join(data_folder(), f"model-{REVISION[:8]}")


def switch_path() -> str:
    """Search by meaning is on while this file exists. It is not in the store, which other machines may share."""
    return os.path.join(data_folder(), "semantic-on")


def is_on() -> bool:
    return os.path.exists(switch_path())


def unusable(path: str, cause: str) -> Problem:
    effect = tr("So the model for search by meaning can't be used, and search goes by keywords alone.")
    remedy = tr("Run `mematrix semantic on` to mend it, or `mematrix semantic off`.")
    return Problem("model", sentences(cause, effect), remedy, path)


def find_problem(folder: str, *, thorough: bool = False) -> Problem | None:
    """What is wrong with the model's files. A thorough check reads them, which takes most of a second."""
    for name in (WEIGHTS, LAYERS, PIECES):
        path = os.path.join(folder, name)
        try:
            if os.stat(path).st_mtime != CHECKED_AT:
                return unusable(path, tr("it has changed since it was installed."))
            if thorough and not is_intact(path):
                return unusable(path, tr("it is damaged."))
        except FileNotFoundError:
            return unusable(path, tr("it is missing."))
        except OSError:
            return unusable(path, tr("it can't be read."))
    return None


def is_intact(path: str) -> bool:
    """Whether one of the model's files is there, exactly as it was published or made."""
    import hashlib

    if not os.path.isfile(path):
        return False
    if (name := os.path.basename(path)) == PIECES:  # whose bytes depend on SQLite's version
        try:
            with closing(sqlite3.connect(path)) as db:
                return db.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        except sqlite3.Error:
            return False
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == CHECKSUMS.get(name, _LAYERS_CHECKSUM)
