"""`mematrix mcp`: an MCP server on standard input and output."""

import os
import sys

from mematrix.mcp.protocol import Server


def serve() -> int:
    """Answer the client until it closes our input."""
    # Standard output is the protocol. Keep it to ourselves, and send whatever else may print to standard error.
    wire = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    server = Server()
    try:
        with wire:
            # Python aborts at exit if a thread is still reading `sys.stdin`, so the server gets a file of its own.
            server.run(open(os.dup(0), "rb"), wire)  # noqa: SIM115
    except (ConnectionError, KeyboardInterrupt):
        pass
    finally:
        server.close()
    return 0
