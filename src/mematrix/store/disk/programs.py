"""Finding a program to run."""

import os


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
