"""Getting the model onto this machine. Nothing else in Mematrix uses the network."""

import filecmp
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from glob import escape, glob

from mematrix.errors import MematrixError, UsageError
from mematrix.i18n import listed, tr
from mematrix.search.model import files
from mematrix.search.model.encoder import write_layers
from mematrix.search.model.tokenizer import write_pieces


def install(folder: str, source: str | None = None, *, show_progress: bool = False) -> None:
    """Make `folder` a working model, from the folder `source` or else by download. What is sound there is kept."""
    if source:
        _check_source(source)
    if not files.find_problem(folder, thorough=True):
        return
    os.makedirs(folder, exist_ok=True)
    for path in glob(os.path.join(escape(folder), "*.partial")):  # what a killed run has left
        with suppress(OSError):
            os.unlink(path)
    weights, tokenizer = os.path.join(folder, files.WEIGHTS), os.path.join(folder, files.TOKENIZER)
    for path in (tokenizer, weights):
        if files.is_intact(path):
            continue
        if source:
            _make(path, shutil.copyfile, os.path.join(source, os.path.basename(path)))
        else:
            _make(path, partial(_download, show_progress=show_progress), os.path.basename(path))
    _make(os.path.join(folder, files.LAYERS), write_layers, weights)
    _make(os.path.join(folder, files.PIECES), write_pieces, tokenizer)
    os.utime(weights, (files.CHECKED_AT, files.CHECKED_AT))


def _check_source(folder: str) -> None:
    wanted = {"files": listed(files.CHECKSUMS), "model": files.NAME, "revision": files.REVISION}
    remedy = tr("Give a folder with {files} of {model}, revision {revision}.", **wanted)
    for name in files.CHECKSUMS:
        path = os.path.join(folder, name)
        if not os.path.exists(path):
            raise UsageError(tr("{path} is missing.", path=path), remedy=remedy, code="model-source")
        if not files.is_intact(path):
            cause = tr("{path} is not the file that Mematrix needs.", path=path)
            raise UsageError(cause, remedy=remedy, code="model-source")


def _make(path: str, write: Callable[[str, str], object], source: str) -> None:
    """Write a file under another name first, so that an interrupted run never leaves half of it in place."""
    unfinished = f"{path}.{os.getpid()}.partial"
    try:
        write(source, unfinished)
        with open(unfinished, "r+b") as file:
            os.fsync(file.fileno())
        # Windows replaces no file that a running server has mapped, so a sound one is left in place.
        if not (os.path.isfile(path) and filecmp.cmp(unfinished, path, shallow=False)):
            os.replace(unfinished, path)
        os.utime(path, (files.CHECKED_AT, files.CHECKED_AT))
    finally:
        with suppress(FileNotFoundError):
            os.unlink(unfinished)


def _download(name: str, target: str, *, show_progress: bool) -> None:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if not show_progress:
        disable_progress_bars()
    remedy = tr(
        "Run `mematrix semantic on` to begin this file again. HF_ENDPOINT names a mirror, and `--model FOLDER` takes "
        "the files from a folder instead."
    )
    # The file has no name, so the system removes it however we are ended.
    with tempfile.TemporaryFile(dir=os.path.dirname(target)) as file:
        try:
            # Unlike `hf_hub_download`, this sends no token of the user's. The model is public, and a mirror is anyone.
            http_get(hf_hub_url(files.NAME, name, revision=files.REVISION), file, displayed_filename=name)
        except Exception as error:  # Its errors and those of its HTTP libraries share no base class.
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            cause = tr("Could not download {name} of {model}: {reason}.", name=name, model=files.NAME, reason=cause)
            raise MematrixError(cause, remedy=remedy, code="download") from error
        file.seek(0)
        if hashlib.file_digest(file, "sha256").hexdigest() != files.CHECKSUMS[name]:
            cause = tr("The download of {name} does not match its checksum.", name=name)
            raise MematrixError(cause, remedy=remedy, code="download")
        file.seek(0)
        with open(target, "wb") as copy:
            shutil.copyfileobj(file, copy)
