"""Every way in refuses a secret without repeating it, and one typed by hand goes no further."""

import json

import pytest

from mematrix import SecretError

VALUE = "made-up-Value-123"
ASSIGNMENT = f"DB_PASSWORD={VALUE}"
# Put together here, so that no scanner takes this file for a leak.
SECRETS = [
    (ASSIGNMENT, "a password"),
    (f"postgres://shop:{VALUE}@db.internal/shop", "a password"),
    ("The token is gh" + "p_" + "aB3dE6gH9jK2" * 3, "a GitHub token"),
    ("-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEowIBAAKCAQEAx7Gk2mQ9", "a private key"),
]
WAYS_IN = {
    "text": lambda m, ids, secret: m.remember(secret),
    "forced": lambda m, ids, secret: m.remember(secret, force=True),
    "dry run": lambda m, ids, secret: m.remember(secret, dry_run=True),
    "reason": lambda m, ids, secret: m.remember("One", reason=secret),
    "tag": lambda m, ids, secret: m.remember("One", tags=[secret]),
    "key": lambda m, ids, secret: m.remember("One", key=secret),
    "source": lambda m, ids, secret: m.remember("One", source=secret),
    "correction": lambda m, ids, secret: m.remember(secret, replaces=ids[0]),
    "workspace": lambda m, ids, secret: m.workspace_add(secret),
    "batch": lambda m, ids, secret: m.remember_batch([{"text": "Fine"}, {"text": secret}]),
    "setup": lambda m, ids, secret: m.setup_answer("name", secret),
    "edit": lambda m, ids, secret: m.edit(ids[0], text=secret),
    "edit a reason": lambda m, ids, secret: m.edit(ids[0], reason=secret),
    "edit a tag": lambda m, ids, secret: m.edit(ids[0], tags=[secret]),
    "merge": lambda m, ids, secret: m.merge(*ids, text=secret),
    "handoff": lambda m, ids, secret: m.handoff(secret),
    "handoff step": lambda m, ids, secret: m.handoff("Deploy", tried=[secret]),
}


def is_kept(folder, words):
    """Whether any file has them, the index included."""
    return any(words.encode() in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("way", WAYS_IN)
def test_every_call_refuses_a_secret_by_its_sort(project, memory, home, way):
    ids = [memory.remember(text, to="profile").memory.id for text in ("One", "Two")]
    before = memory.list().memories

    for secret, sort in SECRETS:
        with pytest.raises(SecretError, match=sort) as refusal:
            WAYS_IN[way](memory, ids, secret)

        assert secret[-12:] not in str(refusal.value) and VALUE not in str(refusal.value)
    assert memory.list().memories == before
    assert not is_kept(home, VALUE) and not is_kept(project, VALUE)


@pytest.mark.parametrize(
    "args",
    [("remember", ASSIGNMENT), ("remember", "--batch", "in.jsonl"), ("import", "in.md"), ("handoff", ASSIGNMENT)],
)
def test_a_command_refuses_a_secret_unless_it_is_allowed(mematrix, home, tmp_path, args):
    (tmp_path / "elsewhere" / "in.jsonl").write_text(json.dumps({"text": ASSIGNMENT}))
    (tmp_path / "elsewhere" / "in.md").write_text(f"- {ASSIGNMENT}\n")

    refused = mematrix(*args, code=1)

    assert "a password" in refused.stderr and VALUE not in refused.stdout + refused.stderr
    assert not is_kept(home, VALUE)
    mematrix(*args, "--allow-secret")
    assert is_kept(home, VALUE)


@pytest.mark.parametrize(
    "content", [f"# {ASSIGNMENT}\n\n- Fine\n", f"- Fine — Why: {ASSIGNMENT}\n", f"```sh\nexport {ASSIGNMENT}\n```\n"]
)
def test_an_import_finds_a_secret_wherever_it_stands(memory, home, tmp_path, content):
    (tmp_path / "in.md").write_text(content, encoding="utf-8")

    result = memory.import_(tmp_path / "in.md")

    assert VALUE not in f"{result} {memory.warnings}"
    assert not is_kept(home, VALUE)


def test_no_mcp_tool_takes_a_secret_and_none_can_be_told_to(mematrix, memory, home):
    ids = [memory.remember(text).memory.id for text in ("One", "Two")]
    calls = [
        ("remember", {"text": ASSIGNMENT}),
        ("remember", {"text": ASSIGNMENT, "allow_secret": True}),
        ("correct", {"id": ids[0], "text": ASSIGNMENT}),
        ("merge", {"keep": ids[0], "other": ids[1], "text": ASSIGNMENT}),
        ("handoff", {"text": "Deploy", "next": [ASSIGNMENT]}),
    ]
    messages = [{"method": "initialize", "params": {"protocolVersion": "2025-06-18", "clientInfo": {"name": "t"}}}]
    messages += ({"method": "tools/call", "params": {"name": name, "arguments": given}} for name, given in calls)

    lines = "".join(json.dumps({"jsonrpc": "2.0", "id": n, **one}) + "\n" for n, one in enumerate(messages))
    done = mematrix("mcp", stdin=lines)

    assert [json.loads(line)["result"]["isError"] for line in done.stdout.splitlines()[1:]] == [True] * len(calls)
    assert VALUE not in done.stdout + done.stderr and not is_kept(home, VALUE)


@pytest.mark.parametrize(
    "typed",
    [
        f"- {ASSIGNMENT}",
        f"- Staging — Why: {ASSIGNMENT}",
        f"## {ASSIGNMENT}\n\n- Staging",
        f"- {VALUE} <!-- mem id=aaaaaaaa kind=state key=db_password -->",
        f"- Staging <!-- mem id=aaaaaaaa by={ASSIGNMENT} -->",
    ],
)
def test_a_typed_secret_reaches_no_synced_block_and_no_hook(project, memory, mematrix, typed):
    (project / ".mematrix" / "conventions.md").write_text(f"- Use tabs\n\n{typed}\n", encoding="utf-8")

    hook = mematrix("hook", "claude-code")
    memory.sync(targets="AGENTS.md")

    for text, warning in (((project / "AGENTS.md").read_text(), memory.warnings[0]), (hook.stdout, hook.stderr)):
        assert "Use tabs" in text and VALUE not in text + warning
        assert "conventions.md:" in warning and "a password" in warning


def test_a_typed_secret_is_not_published_to_the_project_and_a_purge_leaves_it_nowhere(project, memory, store, home):
    memory.remember("One", to="profile")
    (store / "global" / "notes.md").write_text(f"- {ASSIGNMENT}\n")
    typed = memory.list(source="manual").memories[0].id

    with pytest.raises(SecretError):
        memory.edit(typed, to="conventions")
    memory.edit(typed, kind="rule")
    memory.forget(typed, purge=True)

    assert not is_kept(home, VALUE) and not is_kept(project, VALUE)


@pytest.mark.parametrize(
    "text",
    [
        "the password is in 1Password",
        "Fixed in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "Set DB_PASSWORD=$DB_PASSWORD",
    ],
)
def test_ordinary_developer_text_passes(memory, text):
    assert memory.remember(text).outcome == "added"
