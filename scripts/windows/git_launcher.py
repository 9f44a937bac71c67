"""A stand-in for git.exe under Wine, which runs Linux's git.

Wine's pipes mean nothing to a Linux program, so the input and output go through files.
"""

import ctypes
import os
import sys

# Runs a Linux program and waits for it.
spawn = ctypes.CDLL("ntdll")["__wine_unix_spawnvp"]
SCRIPT = 'cd "$1" && io=$2 && shift 2 && exec env -i PATH=/usr/bin:/bin "$@" >"$io.1" 2>"$io.2" <"$io.0"'
TEMP = os.environ["TEMP"]


def for_linux(word):
    text = str(word)
    return (text.replace("\\", "/").replace("Z:/", "/") if "Z:\\" in text or "Z:/" in text else text).encode()


def take(path):
    with open(path, "rb") as file:
        data = file.read()
    os.unlink(path)
    return data


def run(args, folder, environ, feed=b""):
    """git's exit code, output and errors."""
    output = os.path.join(TEMP, f"git-{os.urandom(8).hex()}")
    with open(f"{output}.0", "wb") as file:
        file.write(feed)
    variables = [f"{name}={value}" for name, value in environ.items() if name.startswith(("GIT_", "HOME", "LANG"))]
    words = [for_linux(word) for word in ("/bin/sh", "-c", SCRIPT, "-", folder, output, *variables, "git", *args)]
    code = spawn((ctypes.c_char_p * (len(words) + 1))(*words), 1)
    take(f"{output}.0")
    return code, take(f"{output}.1"), take(f"{output}.2")


if __name__ == "__main__":
    reads_input = {"cat-file", "fast-import"} & set(sys.argv)
    code, out, err = run(sys.argv[1:], os.getcwd(), os.environ, sys.stdin.buffer.read() if reads_input else b"")
    sys.stdout.buffer.write(out)
    sys.stderr.buffer.write(err)
    sys.exit(code)
