"""Who is shown another project's memory, or a secret."""

import base64
import random
from pathlib import Path

import pytest

from mematrix import Mematrix
from mematrix.language.secrets import mask_secrets
from mematrix.mcp.tools import Tools

BODY = [base64.b64encode(random.Random(line).randbytes(48)).decode() for line in range(6)]
BEGIN, END = (f"-----{word} PRIVATE KEY-----" for word in ("BEGIN", "END"))
VALUE = "Xk29fjq8Zr7w"
TYPED = {
    "in a sentence": (f"- The staging password is {VALUE}", VALUE),
    "a key": ("\n".join((BEGIN, *BODY, END)), BODY[3]),
    "a key with gaps": ("\n\n".join((BEGIN, *BODY, END)), BODY[3]),
    "a key less its first line": ("\n".join((*BODY, END)), BODY[3]),
    "under a heading": (f"## Passwords\n\n- staging: {VALUE}", VALUE),
    "under a Chinese heading": (f"## 数据库密码\n\n- 测试环境：{VALUE}", VALUE),
    "under a label": (f"Staging password:\n\n{VALUE}", VALUE),
    "in a fence": (f"**API key:**\n\n```\n{VALUE}\n```", VALUE),
    "in a sentence under a heading": (f"## Passwords\n\n- The router is {VALUE}", VALUE),
    "in a table under a heading": (f"## Passwords\n\n| for | value |\n|---|---|\n| router | {VALUE} |", VALUE),
    "in a column": (f"| 服务 | 密码 | 备注 |\n|---|---|---|\n| web | `{VALUE}` | 测试 |", VALUE),
    "under a sentence": (f"The prod password is:\n\n```\n{VALUE}\n```", VALUE),
    "under a Chinese sentence": (f"数据库密码如下：\n{VALUE}", VALUE),
    "under bold type": (f"**Password**\n\n{VALUE}", VALUE),
    "in the next item": (f"- Staging password:\n- {VALUE}", VALUE),
    "in a sublist": (f"- Staging password:\n  - {VALUE}", VALUE),
}


def reply(tool, **arguments):
    tools = Tools("test")
    try:
        return tools.call(tool, arguments)[0]
    finally:
        tools.close()


@pytest.fixture
def theirs(repo, git, tmp_path, clock):
    git(tmp_path, "init", "acme")
    with Mematrix(cwd=tmp_path / "acme", now=clock) as acme:
        return acme.remember("Acme is being bought by Globex in March", kind="fact").memory


def test_another_projects_memory_is_counted_and_not_shown(theirs, memory):
    for query in (None, "who is buying Acme"):
        text = memory.recall(query).text
        assert "Globex" not in text and "1 memory of other projects, which `--all-projects`" in text
        assert "Globex" in memory.recall(query, all_projects=True).text
    assert not memory.list().memories
    assert not memory.remember("Acme is being bought by Initech in March", kind="fact").related
    assert "Globex" not in reply("recall") + reply("show", id=f"{theirs.id[:-1]}!")
    assert memory.show(theirs.id).memory.text == theirs.text


def test_only_a_person_sees_every_project_from_the_home_folder(theirs, home, monkeypatch):
    with Mematrix(cwd=home) as memory:
        assert "Globex" in memory.recall().text and memory.list().memories
        assert "Globex" not in reply("recall", project=str(home))
        monkeypatch.setenv("CLAUDECODE", "1")
        assert "Globex" not in memory.recall().text


@pytest.mark.parametrize(("typed", "secret"), TYPED.values(), ids=TYPED)
def test_a_typed_secret_is_shown_only_by_its_id_and_only_to_a_person(project, memory, typed, secret):
    Path(".mematrix/notes.md").write_text(f"# Notes\n\n{typed}\n\n## Other\n\n- Staging runs on k8s-v1.29\n", "utf-8")
    memory.sync()
    listed = memory.list().memories

    told = [memory.recall().text, Path("AGENTS.md").read_text("utf-8"), repr(listed), mask_secrets(typed)]
    told += (repr(memory.recall(query).memories) for query in ("staging password", secret))
    told += (reply("show", id=one.id) for one in listed)
    assert not [text for text in told if secret in text]
    assert all("k8s" in text for text in told[:3])
    assert any(secret in memory.show(one.id).memory.text for one in listed)


@pytest.mark.parametrize(
    "text",
    [
        "Signup form:\n- email\n- password\n- password2",
        "## Password policy\n\n- minimum: 12chars",
        "## Passwords\n\n- kept in: 1Password\n- rotated: 2026-01-05\n- hash: Argon2id\n- ticket: SEC-1234",
        "## Design tokens\n\n- primary: #3B82F6\n- font: Inter-Regular-400",
        "To reset a password:\n\n1. Open the admin page\n2. v2.3.1rc1",
        "| host | password |\n|---|---|\n| Web01x9 | in the vault |",
        "## Password\n\nAsk Ann.\n\n## Hosts\n\n- staging: web01x9",
    ],
)
def test_ordinary_lines_under_such_a_title_pass(text):
    assert mask_secrets(text) == text


def test_an_allowed_secret_is_searchable_but_not_through_mcp(repo, memory):
    saved = memory.remember(f"The staging password is {VALUE}", kind="fact", allow_secret=True).memory

    assert VALUE in memory.recall("staging").text
    told = memory.recall().text + reply("recall", query="staging") + reply("forget", id=saved.id)
    assert VALUE not in told + reply("restore", id=saved.id) + reply("show", id=saved.id)


@pytest.mark.parametrize("name", ["in a sentence", "under a heading", "under a label", "in the next item", "a key"])
@pytest.mark.parametrize("command", ["pin", "forget", "purge"])
def test_a_typed_secret_stays_withheld_whatever_becomes_of_the_lines_around_it(project, memory, name, command):
    typed, secret = TYPED[name]
    Path(".mematrix/notes.md").write_text(f"{typed}\n")
    memory.sync()
    ids = [one.id for one in memory.list().memories]

    for one in dict.fromkeys((ids[0], ids[-1])):
        result = memory.edit(one, pin=True) if command == "pin" else memory.forget(one, purge=command == "purge")
        told = repr(result), memory.recall().text, Path("AGENTS.md").read_text(), repr(memory.list(archived=True))
        assert secret not in "".join(told) + repr(memory.activity())


def test_new_words_for_a_withheld_line_are_judged_afresh(project, memory):
    Path(".mematrix/notes.md").write_text(f"{TYPED['in the next item'][0]}\n")

    memory.edit(memory.list().memories[1].id, text="It is in the vault")

    assert "in the vault" in memory.recall().text


def test_a_withheld_line_stays_so_through_an_export(project, memory, tmp_path):
    Path(".mematrix/notes.md").write_text(f"{TYPED['in the next item'][0]}\n")
    memory.export(output=tmp_path / "all.jsonl")
    Path(".mematrix/notes.md").unlink()

    memory.import_(tmp_path / "all.jsonl")

    assert len(memory.list().memories) == 2 and VALUE not in memory.recall().text


def test_an_agent_can_take_a_shared_memory_back_for_this_project_alone(project, memory):
    saved = memory.remember("Dave is on leave", kind="rule").memory

    reply("correct", id=saved.id, private=True)

    assert [(one.scope, one.project) for one in memory.list().memories] == [("global", "shop")]
