"""Finding a program to run."""

import os
import sys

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


def start_detached(words: tuple[str, ...], folder: str, store_folder: str) -> None:
    """Run one of our own commands and don't wait for it. It holds none of our streams, which an agent waits on."""
    import subprocess
    import warnings

    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # that it is still running
        subprocess.Popen(
            [*own_command(), *words],
            cwd=folder,
            env=os.environ | {"MEMATRIX_HOME": store_folder},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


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
