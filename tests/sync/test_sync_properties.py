"""Whatever a file and the memories hold, sync settles at once, keeps all outside the markers, and can be undone."""

import tempfile
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mematrix import Mematrix
from mematrix.features.blocks.block import render
from mematrix.features.blocks.block_reading import read_body
from mematrix.model.place import Place
from mematrix.model.record import Record
from mematrix.store.markdown.markers import lines_of

START, END = "<!-- MEMATRIX:START -->", "<!-- MEMATRIX:END -->"
PIECES = ["\n", "\n", "\n\n", "\r\n", "\r", " ", "    ", "```", "~~~", "`", "\\", "- ", "1. ", "> ", "# ", "---", "="]
PIECES += ["<!--", "-->", "<!--0123abcd-->", "<<<<<<< a", "=======", ">>>>>>> b", "@a", "&lt;", "<p>", "字", "Rules"]

words = st.lists(st.sampled_from([*PIECES, START, END]) | st.text(max_size=4), min_size=1, max_size=12).map("".join)
memories = st.lists(words.filter(lambda text: text.strip().strip("\ufeff").strip()), max_size=3)
surroundings = st.lists(st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=4), max_size=12).map(b"".join)


def synced(before, texts, check):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / ".mematrix").mkdir()
        file = root / "AGENTS.md"
        file.write_bytes(before)
        with Mematrix(root / "user", root) as memory:
            memory.remember_batch([{"text": text} for text in texts], to="project/notes", allow_secret=True, force=True)
            if not memory.sync(targets="AGENTS.md").ok:
                # The only refusals: bytes of no sure encoding, and markers that the surroundings put in a fence.
                assert any(cause in memory.warnings[-1] for cause in ("UTF-8", "marker", "never")), memory.warnings
                assert file.read_bytes() == before
                return
            once = file.read_bytes()
            assert [one.status for one in memory.sync(targets="AGENTS.md").files] == ["unchanged"], memory.warnings
            memory.workspace_add("One more")
            updated = file.read_bytes()
            assert updated != once or "Save it as UTF-8" in memory.warnings[-1]
            assert memory.sync(remove=True).ok
            check(once, updated, file.read_bytes())


@example(b"\n\0\0", [])
@given(surroundings, memories)
def test_a_new_block_follows_any_bytes_and_leaves_without_trace(before, texts):
    def check(once, updated, removed):
        assert once.startswith(before) and updated.startswith(before)
        assert removed == before

    synced(before, texts, check)


@given(surroundings, surroundings, memories)
def test_an_old_block_is_rewritten_between_any_bytes(above, below, texts):
    head, tail = above + f"\n{START}\n".encode(), f"{END}\n".encode() + below

    def check(once, updated, removed):
        if removed == head + tail:  # the markers stood in a fence, so the block went at the end
            assert once.startswith(head + tail)
        else:
            assert all(data.startswith(head) and data.endswith(tail) for data in (once, updated))
            assert removed == above + b"\n" + below

    synced(head + tail, texts, check)


@settings(max_examples=max(settings().max_examples, 300))
@given(memories)
def test_any_memories_are_one_item_each_and_are_known_again(texts):
    records = [
        Record(str(number), text.strip(), "fact", "user", Place("project/notes")) for number, text in enumerate(texts)
    ]
    body, _ = render(records, 12 * 1024)

    assert read_body(lines_of(body)).typed == ()
    tokens = MarkdownIt().parse(f"{START}\n\n{body}{END}\n")
    assert sum(token.type == "list_item_open" and token.level == 1 for token in tokens) == len(texts)
    assert sum(token.type == "heading_open" and token.level == 0 for token in tokens) == 1 + bool(texts)
    assert tokens[-1].content == f"{END}\n"
