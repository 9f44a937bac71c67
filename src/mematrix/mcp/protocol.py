"""JSON-RPC over lines, and MCP's lifecycle. The engine is not loaded until a tool is called."""

from __future__ import annotations

import json
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue

from mematrix import __version__
from mematrix.mcp.catalog import INSTRUCTIONS, TOOLS

TYPE_CHECKING = False  # Importing `typing` would be a large share of the time that the server takes to start.
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from mematrix.mcp.tools import Tools

# In these versions a client opens with `initialize`. In the stateless one, each request names its version and client.
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
VERSIONS = (STATELESS_VERSION, *reversed(HANDSHAKE_VERSIONS))
MESSAGE_LIMIT = 4 * 1024 * 1024
PING_PATIENCE = 5.0  # seconds, after which a ping is answered out of turn

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
UNSUPPORTED_VERSION = -32022

_META = "io.modelcontextprotocol/"
_SERVER = {"name": "mematrix", "version": __version__}
_ABOUT = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
# The tools are the same for every user, and change only with an upgrade.
_CACHEABLE = {"ttlMs": 5 * 60 * 1000, "cacheScope": "public"}


class ProtocolError(Exception):
    """A malformed request. A tool's own failure is sent as a result instead, so that the model can read it."""

    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


class Server:
    """One connection. Requests are answered in order, one at a time, while a thread reads ahead."""

    def __init__(self) -> None:
        self._client = ""  # this and the version come from the handshake
        self._version = HANDSHAKE_VERSIONS[-1]
        self._tools: Tools | None = None
        self._sending = threading.Lock()

    def run(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        # Each line waits in a list of its own. Whoever empties that list has answered the line, or cancelled it.
        turns: SimpleQueue[list[bytes] | None] = SimpleQueue()
        threading.Thread(target=self._read_ahead, args=(incoming, outgoing, turns), daemon=True).start()
        while (turn := turns.get()) is not None:
            self._take(turn, outgoing)

    def _read_ahead(self, incoming: BinaryIO, outgoing: BinaryIO, turns: SimpleQueue[list[bytes] | None]) -> None:
        """A call may wait long for the store's lock. Meanwhile the client can ping, and cancel what has not begun."""
        waiting: dict[object, list[bytes]] = {}
        try:
            while line := incoming.readline(MESSAGE_LIMIT + 2):
                turn, message = [line], None
                while _is_too_long(turn[0]) and line and not line.endswith(b"\n"):
                    line = incoming.readline(MESSAGE_LIMIT)
                with suppress(ValueError, RecursionError):
                    message = json.loads(turn[0])
                match message:
                    case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as request}}:
                        waiting.pop(request, []).clear()
                    case {"method": "ping"}:
                        threading.Timer(PING_PATIENCE, self._take, (turn, outgoing)).start()
                    case {"id": str() | int() as request}:
                        waiting = {key: other for key, other in waiting.items() if other} | {request: turn}
                turns.put(turn)
        finally:
            turns.put(None)

    def _take(self, turn: list[bytes], outgoing: BinaryIO) -> None:
        try:
            line = turn.pop()
        except IndexError:
            return
        if reply := self._answer_line(line):
            with self._sending:
                _send(reply, outgoing)

    def close(self) -> None:
        if self._tools:
            self._tools.close()

    def _answer_line(self, line: bytes) -> object:
        if _is_too_long(line):
            return self._error(None, INVALID_REQUEST, "The message is over the limit of 4 MiB, so it was not read.")
        if not line.strip():
            return None
        try:
            message = json.loads(line.decode().removeprefix("\ufeff"), parse_constant=_refuse_constant)
        except (ValueError, RecursionError):
            return self._error(None, PARSE_ERROR, "The line is not JSON in UTF-8.")
        # Only this version of MCP has batches.
        if isinstance(message, list) and message and self._version == "2025-03-26":
            return [reply for reply in map(self._answer, message) if reply]
        return self._answer(message)

    def _answer(self, message: object) -> dict[str, Any] | None:
        if not isinstance(message, dict):
            return self._error(None, INVALID_REQUEST, "A message must be one JSON object.")
        if "method" not in message and ("result" in message or "error" in message):
            return None  # A response, though we ask nothing. Answering it could start an endless exchange.
        request = message.get("id") if type(message.get("id")) in (str, int) else None
        method, params = message.get("method"), message.get("params")
        if message.get("jsonrpc") != "2.0" or not isinstance(method, str) or ("id" in message and request is None):
            wanted = 'A request needs "jsonrpc": "2.0", a "method", and a string or integer "id".'
            return self._error(request, INVALID_REQUEST, wanted)
        if request is None:
            return None  # A cancellation was acted on when it was read, and no other notification calls for action.
        try:
            if params is not None and not isinstance(params, dict):
                raise ProtocolError(INVALID_PARAMS, '"params" must be an object.')
            return self._reply(request, method, params or {})
        except ProtocolError as error:
            return self._error(request, error.code, str(error), error.data)
        except Exception as error:
            # Keep serving: if the server exits, the agent has no memory tools for the rest of its session.
            print(f"mematrix mcp: {method} failed: {error!r}", file=sys.stderr)
            return self._error(request, INTERNAL_ERROR, f"Mematrix failed unexpectedly: {error!r:.500}")

    def _reply(self, request: object, method: str, params: dict[str, Any]) -> dict[str, Any]:
        meta = params.get("_meta")
        if not isinstance(meta, dict):
            meta = {}
        if method == "initialize":
            result = self._initialize(params)
        elif method == "server/discover" or _META + "protocolVersion" in meta:
            _check_stateless(meta)
            if method == "subscriptions/listen":
                # Nothing here ever changes, so agree to send no notifications. The request then stays open.
                agreed = {"_meta": {_META + "subscriptionId": request}, "notifications": {}}
                return {"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": agreed}
            result = self._result(method, params, _name(meta.get(_META + "clientInfo")))
            result |= {"resultType": "complete", "_meta": {_META + "serverInfo": _SERVER}}
            if method in ("server/discover", "tools/list"):
                result |= _CACHEABLE
        else:
            result = self._result(method, params, self._client)
        return {"jsonrpc": "2.0", "id": request, "result": result}

    def _result(self, method: str, params: dict[str, Any], client: str) -> dict[str, Any]:
        match method:
            case "server/discover":
                return {"supportedVersions": VERSIONS, **_ABOUT}
            case "ping":
                return {}
            case "tools/list":
                return {"tools": list(TOOLS.values())}
            case "tools/call":
                return self._call(params, client)
        raise ProtocolError(METHOD_NOT_FOUND, f"Unknown method: {method:.100}")

    def _initialize(self, params: dict[str, Any]) -> dict[str, Any]:
        version, newest = params.get("protocolVersion"), HANDSHAKE_VERSIONS[-1]
        if not isinstance(version, str):
            raise ProtocolError(INVALID_PARAMS, f'"protocolVersion" must be a string, such as "{newest}".')
        self._version = version if version in HANDSHAKE_VERSIONS else newest
        self._client = _name(params.get("clientInfo"))
        return {"protocolVersion": self._version, "serverInfo": _SERVER, **_ABOUT}

    def _call(self, params: dict[str, Any], client: str) -> dict[str, Any]:
        name, arguments = params.get("name"), params.get("arguments")
        if not isinstance(name, str) or name not in TOOLS:
            raise ProtocolError(INVALID_PARAMS, f"Unknown tool. The tools are {', '.join(TOOLS)}.")
        if arguments is not None and not isinstance(arguments, dict):
            raise ProtocolError(INVALID_PARAMS, '"arguments" must be an object.')
        if self._tools is None or client != self._tools.client:
            from mematrix.mcp.tools import Tools

            self.close()
            self._tools = Tools(client)
        text, failed = self._tools.call(name, arguments or {})
        return {"content": [{"type": "text", "text": text}], "isError": failed}

    def _error(self, request: object, code: int, message: str, data: object = None) -> dict[str, Any]:
        reply: dict[str, Any] = {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": message}}
        if data:
            reply["error"]["data"] = data
        # An id that could not be read is null in plain JSON-RPC. From 2025-11-25 on, MCP leaves it out instead.
        if request is None and self._version >= "2025-11-25":
            del reply["id"]
        return reply


def _is_too_long(line: bytes) -> bool:
    return len(line.removesuffix(b"\n").removesuffix(b"\r")) > MESSAGE_LIMIT


def _send(reply: object, outgoing: BinaryIO) -> None:
    text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
    for separator in "\x85\u2028\u2029":  # Some clients split lines at these too.
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    # An echoed id may hold half a surrogate pair, which this writes as JSON's own escape.
    outgoing.write(text.encode("utf-8", "backslashreplace") + b"\n")
    outgoing.flush()


def _check_stateless(meta: dict[str, Any]) -> None:
    version = meta.get(_META + "protocolVersion")
    if not isinstance(version, str):
        raise ProtocolError(INVALID_PARAMS, f'"_meta" needs "{_META}protocolVersion", such as "{STATELESS_VERSION}".')
    if version not in VERSIONS:
        versions = {"supported": VERSIONS, "requested": version}
        raise ProtocolError(UNSUPPORTED_VERSION, f"Unsupported protocol version. Use {STATELESS_VERSION}.", versions)
    if not isinstance(meta.get(_META + "clientCapabilities"), dict):
        raise ProtocolError(INVALID_PARAMS, f'"_meta" needs "{_META}clientCapabilities", an object that may be empty.')


def _name(client: object) -> str:
    match client:
        case {"name": str(name)}:
            return name
    return ""


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")
