"""The MCP server on the wire: whatever arrives, only JSON-RPC leaves, and the server goes on."""

import json
import os
import random
import subprocess
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from mematrix import Mematrix
from mematrix.mcp.catalog import TOOLS
from mematrix.store.disk import lock

MIB = 1024 * 1024
META = "io.modelcontextprotocol/"


def request(method, params=None, id=1):
    return {"jsonrpc": "2.0", "id": id, "method": method, **({} if params is None else {"params": params})}


def hello(version):
    return request("initialize", {"protocolVersion": version, "clientInfo": {"name": "test"}, "capabilities": {}})


def exchange(*messages, python=("-m", "mematrix", "mcp")):
    """The server's replies to these messages, once it has shown that it still answers."""
    lines = [m if isinstance(m, bytes) else json.dumps(m).encode() for m in (*messages, request("ping", id="last"))]
    done = subprocess.run([sys.executable, *python], input=b"\n".join(lines), capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    replies = list(map(json.loads, done.stdout.decode().splitlines()))
    replies.remove({"jsonrpc": "2.0", "id": "last", "result": {}})  # on a slow machine it comes out of turn
    return replies


def test_the_version_is_the_clients_if_we_know_it_and_else_our_latest():
    replies = exchange(*map(hello, ["2024-11-05", "2025-06-18", "2099-01-01"]))
    assert [reply["result"]["protocolVersion"] for reply in replies] == ["2024-11-05", "2025-06-18", "2025-11-25"]


def test_notifications_responses_and_blank_lines_get_no_reply(store):
    unanswerable = {
        "jsonrpc": "2.0",
        "method": "tools/call",
        "params": {"name": "remember", "arguments": {"text": "x"}},
    }
    initialized = {"jsonrpc": "2.0", "method": "notifications/initialized"}

    assert exchange(initialized, unanswerable, {"jsonrpc": "2.0", "id": 1, "result": {}}, b" \r") == []
    assert not store.exists()


def test_behind_the_lock_a_ping_is_answered_and_a_cancelled_call_never_runs(repo, memory, store):
    memory.remember("I prefer tabs")
    calls = [
        request("tools/call", {"name": "remember", "arguments": {"text": text}}, id=text)
        for text in ("I use vim", "I use Emacs")
    ]
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "I use Emacs"}}
    serve = "import mematrix.mcp as m; m.protocol.PING_PATIENCE = 0.05; m.serve()"
    with subprocess.Popen([sys.executable, "-c", serve], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        with lock.locked(str(store)):
            server.stdin.write("".join(f"{json.dumps(m)}\n" for m in (*calls, cancel, request("ping"))).encode())
            server.stdin.close()
            assert json.loads(server.stdout.readline())["id"] == 1
        assert [json.loads(line)["id"] for line in server.stdout] == ["I use vim"]
    assert "Emacs" not in memory.recall().text


def test_protocol_errors_have_their_codes():
    cases = [
        (b"{oops", None, -32700),
        (b'"\xff"', None, -32700),
        (b"[" * 100_000, None, -32700),
        (b'{"jsonrpc": "2.0", "id": NaN, "method": "ping"}', None, -32700),
        ([], None, -32600),
        ([request("ping")], None, -32600),
        (request("ping", id=None), None, -32600),
        (request("ping", id=True), None, -32600),
        ({"id": 7, "method": "ping"}, 7, -32600),
        (request("server/discover", id=0), 0, -32602),
        (request("resources/list", id="\ud800\u2028"), "\ud800\u2028", -32601),
        (request("ping", [1]), 1, -32602),
        (request("initialize", {}), 1, -32602),
        (request("tools/call", {"name": "purge"}), 1, -32602),
        (request("tools/call", {"name": "recall", "arguments": "x"}), 1, -32602),
    ]
    replies = exchange(*(message for message, _, _ in cases))
    assert [(reply.get("id"), reply["error"]["code"]) for reply in replies] == [case[1:] for case in cases]
    assert all(reply.get("id", "left out") is not None for reply in replies)


def stateless(method, client="test", version="2026-07-28", **params):
    meta = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": client and {"name": client}}
    return request(method, {**params, "_meta": {META + name: value for name, value in meta.items() if value != ""}})


def remember(text, client="test", version="2026-07-28", **arguments):
    return stateless("tools/call", client, version, name="remember", arguments={"text": text, **arguments})


def saved(field):
    with Mematrix() as memory:
        return {each.text: getattr(each, field) for each in memory.list().memories}


def test_a_stateless_client_discovers_the_server_and_may_cache_the_tools():
    found, tools, listening = exchange(*map(stateless, ["server/discover", "tools/list", "subscriptions/listen"]))

    assert {"2026-07-28", "2025-11-25"} <= set(found["result"]["supportedVersions"])
    assert found["result"]["capabilities"] == {"tools": {}}
    for result in (found["result"], tools["result"]):
        assert (result["resultType"], result["cacheScope"]) == ("complete", "public")
        assert result["ttlMs"] > 0
        assert result["_meta"][META + "serverInfo"]["name"] == "mematrix"
    assert listening["params"] == {"_meta": {META + "subscriptionId": 1}, "notifications": {}}


def test_each_stateless_call_is_signed_by_its_own_client():
    old = request("tools/call", {"name": "remember", "arguments": {"text": "Delta is late"}})
    calls = remember("Alpha is red", "one"), remember("Beta has legs", "two"), remember("Gamma can swim", "")

    exchange(hello("2025-06-18"), *calls, old)

    assert saved("source") == {
        "Alpha is red": "one",
        "Beta has legs": "two",
        "Gamma can swim": "mcp",
        "Delta is late": "test",
    }


def test_a_stateless_call_that_is_malformed_or_of_an_unknown_version_is_not_run(store):
    incomplete = remember("x")
    del incomplete["params"]["_meta"][META + "clientCapabilities"]

    unknown, *malformed = exchange(remember("x", version="2099-01-01"), remember("x", version=5), incomplete)

    assert unknown["error"]["code"] == -32022
    assert unknown["error"]["data"]["requested"] == "2099-01-01"
    assert "2026-07-28" in unknown["error"]["data"]["supported"]
    assert [reply["error"]["code"] for reply in malformed] == [-32602, -32602]
    assert not store.exists()


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_works_with_and_without_a_handshake(mode, version):
    async def talk():
        server = StdioServerParameters(command=sys.executable, args=["-m", "mematrix", "mcp"], env=dict(os.environ))
        async with Client(server, mode=mode, client_info=Implementation(name="sdk", version="1")) as client:
            assert client.protocol_version == version
            assert len((await client.list_tools()).tools) == len(TOOLS)
            await client.call_tool("remember", {"text": "Alpha is red"})

    anyio.run(talk)
    assert saved("source") == {"Alpha is red": "sdk"}


def test_a_list_that_arrives_as_a_string_of_json_is_read_as_the_list():
    *_, broken, handoff = exchange(
        remember("Alpha is red", tags=' [ "infra", "缓存"]'),
        remember("Beta has legs", tags="[]"),
        remember("Gamma can swim", tags='["infra",]'),
        stateless("tools/call", name="handoff", arguments={"text": "Ship", "done": "[x] tests", "next": '["a, b"]'}),
    )

    tags = saved("tags")
    assert (tags["Alpha is red"], tags["Beta has legs"]) == (("infra", "缓存"), ())
    assert broken["result"]["isError"]
    assert not handoff["result"]["isError"]
    assert any("[x] tests" in text and "a, b" in text and '["' not in text for text in tags)


def test_the_one_version_with_batches_gets_them():
    _, batch = exchange(hello("2025-03-26"), [request("ping", id=2), {"jsonrpc": "2.0", "method": "x"}, 5])
    assert [reply["id"] for reply in batch] == [2, None]


def test_an_oversized_message_is_refused_and_the_next_is_answered():
    params = {"name": "remember", "arguments": {"text": "x" * 9 * MIB}}
    ping = json.dumps(request("ping")).encode()

    *refused, fits = exchange(request("tools/call", params), b"x" * (4 * MIB + 1), ping.ljust(4 * MIB))

    assert [reply["error"]["code"] for reply in refused] == [-32600, -32600]
    assert all("4 MiB" in reply["error"]["message"] for reply in refused)
    assert fits["result"] == {}


def test_a_stray_print_or_a_crash_in_the_engine_does_not_break_the_session():
    script = (
        "import os, mematrix, mematrix.mcp\n"
        "mematrix.Mematrix.recall = lambda *a, **k: (print('noise'), os.write(1, b'noise'), 1 / 0)\n"
        "mematrix.mcp.serve()"
    )
    (reply,) = exchange(request("tools/call", {"name": "recall"}), python=("-c", script))
    assert reply["error"]["code"] == -32603


def test_the_handshake_loads_no_engine():
    script = (
        "import sys; before = set(sys.modules); import mematrix.mcp; mematrix.mcp.serve()\n"
        "sys.exit(sorted({'sqlite3', 'typer', 'mematrix.features'} & (set(sys.modules) - before)) or 0)"
    )
    assert len(exchange(hello("2025-11-25"), request("tools/list"), python=("-c", script))) == 2


ODD_VALUES = [
    None,
    True,
    0,
    -1,
    2**70,
    1.5,
    "",
    " ",
    "\0",
    "\ud800",
    "中文 🚀",
    "-->",
    "~\0",
    "all",
    "7d",
    "rule",
    [],
    {},
]


def fuzzed_call(dice, number):
    tool = dice.choice(list(TOOLS))
    schema = TOOLS[tool]["inputSchema"]
    names = [*schema.get("required", ()), *dice.sample(list(schema["properties"]), dice.randint(0, 2))]
    values = [*ODD_VALUES, *([value] for value in ODD_VALUES[8:12]), *(f"note {n}" for n in range(12))]
    arguments = {name: dice.choice(values) for name in names}
    return request("tools/call", {"name": tool, "arguments": arguments}, number)


def mangled(dice, line):
    for _ in range(dice.randint(1, 3)):
        at = dice.randrange(len(line) + 1)
        insert = dice.choice([b"", b'"', b"{", b"]", b"\n", b"\r", b"\\", b"\xff", b"null", dice.randbytes(3)])
        line = line[:at] + insert + line[at + dice.choice([0, 1, 5, 200]) :]
    return line


@pytest.mark.parametrize("seed", range(2))
def test_fuzzed_input_gets_well_formed_replies_and_no_internal_error(seed):
    dice = random.Random(seed)
    messages = []
    for number in range(400):
        noise = dice.choice([hello("2025-06-18"), request("tools/list"), fuzzed_call(dice, 1)]) | {"id": "noise"}
        messages += [fuzzed_call(dice, number), mangled(dice, json.dumps(noise).encode())]

    replies = exchange(*messages)

    assert all(reply["jsonrpc"] == "2.0" and ("result" in reply) != ("error" in reply) for reply in replies)
    assert [reply for reply in replies if reply.get("error", {}).get("code") == -32603] == []
    assert [reply["id"] for reply in replies if isinstance(reply.get("id"), int)] == list(range(400))
