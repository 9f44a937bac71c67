"""Finding a program to run, and starting our own in the background."""

import os
import sys
from contextlib import suppress

from mematrix.store.disk import lock

# Agents start us inside projects. Without -P, Python would import a project's own `json.py` or `mematrix/`.
AS_MODULE = ("-P", "-m", "mematrix")


def own_command() -> tuple[str, ...]:
    """The words that run this very Mematrix, whatever PATH holds."""
    import shutil

    program = sys.executable
    if not getattr(sys, "frozen", False):
        program = os.path.join(os.path.dirname(program), "mematrix.exe" if os.name == "nt" else "mematrix")
        if not os.access(program, os.X_OK):
            return (sys.executable, *AS_MODULE)
    # A link on PATH outlasts its target, which may be in a folder that is named for one version.
    on_path = shutil.which("mematrix")
    if on_path and os.path.realpath(on_path) == os.path.realpath(program):
        return (os.path.abspath(on_path),)
    return (program,)


def start_detached(words: list[str], lock_path: str, folder: str, store_folder: str) -> None:
    """Run one of our own commands in the background, unless an earlier one still holds the lock."""
    import subprocess
    import threading

    with suppress(OSError), open(lock_path, "ab") as held:  # a sandbox may forbid it
        if not lock.try_to_take(held.fileno()):
            return
        if sys.platform == "win32":  # A lock is not handed over there, so the process must be able to take it.
            lock.give_up(held.fileno())
        process = subprocess.Popen(
            [*own_command(), *words],
            stdin=held,  # This hands over the lock.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            # Without the reset, a single binary's files would go when we exit.
            env=os.environ | {"MEMATRIX_HOME": store_folder, "PYINSTALLER_RESET_ENVIRONMENT": "1"},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        threading.Thread(target=process.wait, daemon=True).start()  # a server must not collect dead children


def locate(name: str, suffixes: tuple[str, ...] = (".exe",)) -> str:
    """The full path of a program on PATH, where on Windows its name ends in one of `suffixes`.

    Given a bare name, Windows would look in the working folder first, and a cloned repository may have a git.exe there.
    Raises FileNotFoundError.
    """
    if os.name != "nt" or name.lower().endswith(suffixes):
        suffixes = ("",)
    folders = [""]
    if not os.path.dirname(name):
        folders = list(filter(os.path.isabs, (one.strip('"') for one in os.get_exec_path())))
    for folder in folders:
        for suffix in suffixes:
            path = os.path.join(folder, name + suffix)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    raise FileNotFoundError(2, "No such file or directory", name)
