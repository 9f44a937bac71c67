"""The scanner that finds our block among whatever else a context file holds."""

import random

import pytest
from markdown_it import MarkdownIt

from mematrix.store.markdown.markers import MarkerError, find_block, lines_of, open_fence, without_block

START, END = "<!-- MEMATRIX:START -->", "<!-- MEMATRIX:END -->"


def block_in(*lines):
    return find_block(lines_of("\n".join(lines)))


@pytest.mark.parametrize(
    "quoted",
    [
        f"Sync writes between {START} and {END}.",
        f"{START} opens the block, and so on -->",
        f"`{START}`",
        f"> {START}",
        f"    {START}",
        f"```\n{START}\n{END}\n```",
        f"~~~md\n```\n{START}\n~~~",
        f"````\n```\n{END}\n```\n````",
        f"- ```\n  {START}\n  ```",
        "<!-- MEMATRIX:STARTED -->",
        f"a\x0c{START}",
    ],
)
def test_a_quoted_marker_is_text(quoted):
    assert block_in(quoted) is None
    assert without_block(quoted) == quoted
    assert block_in(START, END, quoted) == (0, 1)


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        (["a", START], 2, "never ends"),
        ([START, START, END], 1, "never ends"),
        ([END, START], 1, "no start marker"),
        ([START, END, START, END], 3, "second memory block"),
        ([START, END, END], 3, "second end marker"),
    ],
)
def test_markers_that_make_no_single_block_are_named_by_line(lines, line, cause):
    with pytest.raises(MarkerError, match=cause) as caught:
        block_in(*lines)
    assert caught.value.line == line


def test_a_fence_left_open_hides_no_block():
    assert block_in("```", START, END) == (1, 2)
    assert block_in(START, "```", END, "```", "code", "```") == (0, 2)
    assert open_fence(["text\n", " ~~~~ sh\n", "ls"]) == " ~~~~"


def test_blanking_keeps_line_numbers_and_what_follows_a_lone_marker():
    assert without_block(f"a\r\n{START}\r\nours\r\n{END}\r\nb") == "a\r\n\r\n\r\n\r\nb"
    assert without_block(f"{START}\nmine\n{START}\nours\n{END}\n{END}\n") == "\nmine\n\n\n\n\n"


def test_fuzzed_files_never_break_the_scanner():
    pieces = [START, END, START[:-4], "```", "~~~", "````", "-->", "<!--", "- ", " ", "    ", "\t", "a", "字", "\0"]
    pieces += ["\ufeff", "\x0c", "\u2028", "\udcff", "\r", "\r\n", *"\n" * 8, f"\n{START}\n", f"\n{END}\n"]
    chance, blocks = random.Random(5), 0
    for _ in range(5000):
        text = "".join(chance.choices(pieces, k=chance.randrange(16)))
        lines = lines_of(text)
        assert "".join(lines) == text
        blanked = lines_of(without_block(text) + "x")
        assert len(blanked) == len(lines_of(text + "x"))
        try:
            span = find_block(lines)
        except MarkerError as error:
            assert "MEMATRIX:" in lines[error.line - 1]
            continue
        if not span:
            assert without_block(text) == text
            continue
        blocks += 1
        assert "MEMATRIX:START" in lines[span[0]] and "MEMATRIX:END" in lines[span[1]]
        assert blanked[: span[0]] == lines[: span[0]]
        assert without_block(text).endswith("".join(lines[span[1] + 1 :]))
        assert not "".join(blanked[span[0] : span[1]]).strip()
    assert blocks > 100


def test_the_scanner_agrees_with_commonmark_on_what_is_fenced():
    pieces = [START, END, "```", "```sh", "````", "~~~", " ```", "``` a ` b", "text", "", f"    {START}", "# Title"]
    chance, parser, compared = random.Random(7), MarkdownIt(), 0
    for _ in range(3000):
        lines = [f"{line}\n" for line in chance.choices(pieces, k=chance.randrange(8))]
        lines += [f"{START}\n", "ours\n", f"{END}\n"]
        bare = [token.map[0] for token in parser.parse("".join(lines)) if token.type == "html_block"]
        if bare == [len(lines) - 3, len(lines) - 1]:
            compared += 1
            assert find_block(lines) == tuple(bare)
    assert compared > 300
