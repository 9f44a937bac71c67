"""The `mematrix` command."""

import gc
import io
import os
import sys


def _as_typed(argument: str) -> str:
    """In the C locale Python hands over UTF-8 arguments as lone surrogates."""
    try:
        return argument.encode(errors="surrogateescape").decode()
    except UnicodeError:
        return argument


def main() -> None:
    # A command is over before it has made much garbage. Collecting as usual, and again at exit, costs a tenth of it.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting more threads costs a command more than they save
    try:
        _run()
    finally:
        gc.freeze()


def _run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = [_as_typed(argument) for argument in sys.argv[1:]]
    # Agents wait for these two, so they start before Typer is imported.
    if args[:1] == ["hook"] and "--help" not in args:
        from mematrix.hook import run

        os._exit(run(args[1:]))  # It has flushed its answer, and the agent need not wait for Python to tidy up.
    if args == ["mcp"]:
        from mematrix.mcp import serve

        sys.exit(serve())
    if args[:1] == ["merge-driver"] and len(args) == 4:  # git runs this one
        from mematrix.store.write import driver

        driver.run(*args[1:])
        return
    if args[:1] == ["exchange"] and len(args) == 2:  # and we start this one ourselves
        from mematrix.features.remote.exchange import in_background

        in_background(args[1])
        return
    from mematrix.cli.main import run_command

    try:
        sys.exit(run_command(args))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again


if __name__ == "__main__":
    main()
