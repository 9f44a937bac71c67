"""The reader and the writer of Markdown, on generated input. HYPOTHESIS_PROFILE=long runs many more examples."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mematrix.errors import StorageError
from mematrix.features.memories.validate import clean_label, clean_tags, clean_text
from mematrix.model.place import Place
from mematrix.model.record import Record
from mematrix.store.disk.encoding import Decoded, decode
from mematrix.store.markdown.blocks import Scanner, split_lines
from mematrix.store.markdown.document import parse, render
from mematrix.store.markdown.editing import Editing

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
PLACE = Place("global/notes")
SIGNED = "- Signed <!-- mem id=aaaaaaaa kind=fact by=user at=2026-03-02T09:00:00.000+00:00 sum=0000 -->"
MARKS = [
    "\n", "\n", "\n", "\n\n", " ", "  ", "    ", "\t", "\r", "- ", "* ", "1. ", "# ", "> ", "| ", "// ", "---", "===",
    "```", "~~~", "`", "<!--", "-->", "<!-- mem id=bbbbbbbb -->", SIGNED, " — Why: ", "—", "Why:", "\\", "&", "&amp;",
    "&#10;", "<br>", "<div>", '"', ",", "=", "[x]: ", "<<<<<<< ours", "=======", ">>>>>>> theirs", "key: value",
    "word", "Word.", "缓存", "🚀", "\x00", "\x1b", "\x0c", "\x85", "\u2028", "\ufeff", "\u3000", "\xa0",
]  # fmt: skip
awkward = st.lists(st.sampled_from(MARKS) | st.text(max_size=3), max_size=14).map("".join)
line_starts = st.sampled_from(["", "", "", "  ", "    ", "- ", "  - ", "1. ", "> ", "// ", "# ", "| "])
line_rests = st.sampled_from([
    "", "", "Use tabs", "and spaces,", "Done.", "```", "```sh", "~~~", "<!--", "-->", "---", "===", "key: value",
    "<div>", "<<<<<<< ours", "=======", ">>>>>>> theirs", SIGNED, SIGNED.replace("aaaaaaaa", "cccccccc")[2:],
])  # fmt: skip
messy_files = st.builds(
    lambda lines, end: "\n".join(lines) + end,
    st.lists(st.builds(str.__add__, line_starts, line_rests), max_size=10),
    st.sampled_from(["\n", "\n", ""]),
)


def read(text):
    return parse(text, "", PLACE, NOW).records


def words(records):
    return [(record.id, record.text, record.reason) for record in records]


def memory_of(text, reason="", **fields):
    return Record("zzzzzzzz", clean_text(text), "fact", "user", PLACE, clean_text(reason).strip(), at=NOW, **fields)


@given(awkward, awkward, awkward, st.booleans())
def test_any_text_reads_back_as_it_was_written(text, reason, label, several_lines):
    label = label[:40]
    record = memory_of(text, reason, key=clean_label(label, ""), tags=clean_tags(label))
    assume(record.text)

    before, found, after = read(f"- Before\n{render(record, several_lines=several_lines)}- After\n")

    assert (before.text, after.text) == ("Before", "After")
    assert replace(found, line=0, end=0, secret="") == record


@given(awkward)
def test_the_form_for_git_is_one_line_that_markdown_shows_as_one_item(text):
    assume(clean_text(text))
    item = render(memory_of(text), several_lines=False)

    assert len(item.splitlines()) == 1
    tokens = MarkdownIt().parse(f"{item}- After\n")
    assert [token.map for token in tokens if token.type == "list_item_open" and token.level == 1] == [[0, 1], [1, 2]]


@given(st.lists(awkward | messy_files, max_size=4).map("".join).map(str.encode) | st.binary(), st.binary(max_size=3))
def test_any_bytes_are_read_or_refused_and_blocks_never_overlap(data, noise):
    data = data[: len(data) // 2] + noise + data[len(data) // 2 :]
    decoded = decode(data)
    lines = split_lines(decoded.readable)

    with suppress(StorageError):
        records = read(decoded.readable)
        assert all(1 <= record.line <= record.end <= len(lines) for record in records)
        assert all(first.end < second.line for first, second in pairwise(records))
    if decoded.encoding == "utf-8":
        assert decoded.encode(decoded.text) == data


@given(messy_files, awkward, st.booleans())
@example(f"```\nnever closed\n{SIGNED}\n", "Run\n```\nmake\n```", True)
@example(f"```sh\nnever closed\n{SIGNED}\n```sh\nnor this\n", "Run make", False)
def test_an_item_added_to_any_file_stands_alone_and_changes_no_other(file, text, several_lines):
    record = memory_of(text)
    assume(record.text)
    document = parse(file, "", PLACE, NOW)

    *others, added = read(file + document.lead + render(record, several_lines=several_lines))

    assert words([added]) == words([record])
    if "```" in document.lead or "~~~" in document.lead:  # the last block has gained the line that closes it
        assert others.pop().text.startswith(document.records.pop().text)
    assert words(others) == words(document.records)


def changed(file, old, new):
    return read(Editing(Decoded(file), "", PLACE, NOW).spliced({old.line: new}, lambda *_: True))


def all_words(records):
    return " ".join(record.text.rstrip("`~ \n") for record in records).split()


@given(messy_files, st.integers(0, 9), st.sampled_from(["", "New words", "New\n```\nwords\n```"]))
@example(f"// Use tabs\nUse tabs\n// {SIGNED}\n", 0, "")
def test_changing_one_block_of_any_file_loses_no_word_of_another(file, position, text):
    records = read(file)
    assume(records)
    position %= len(records)
    new = memory_of(text) if text else None

    with suppress(StorageError):  # a refusal loses nothing either
        found = changed(file, records[position], new)
        assert all_words(found) == all_words(filter(None, (*records[:position], new, *records[position + 1 :])))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Use tabs\n", "---\n"),  # would be a heading
        ("- Use tabs\n", "  - A note under the signed item\n"),
        ("Use tabs,\n", "and spaces\n"),
        ("---\nkey: value\n", "---\n"),  # would be a header
        ("```\nnever closed\n", "- Use tabs\n"),
        ("<!-- never closed\n", "- Use tabs\n"),
        ("// A heading\n", ""),
    ],
)
def test_the_blocks_on_either_side_of_a_removed_item_stay_apart(before, after):
    file = f"{before}{SIGNED}\n{after}"
    (signed,) = (record for record in read(file) if record.signed)

    found = changed(file, signed, None)

    assert [one.text.removesuffix("\n```") for one in found] == [one.text for one in read(file) if not one.signed]


sentences = st.sampled_from(["Use pnpm.", "缓存用 Redis。", "See `a - b` and *c*.", "Port 8080 is taken.", "A | b."])
# A paragraph that is wrapped in mid-sentence; bare lines that each stand alone are where we differ on purpose.
paragraphs = sentences | st.just("The cache is cleared,\nand then filled again.")
code = st.lists(st.sampled_from(["x = 1", "", "# note", "- item", "    ```", "> q", "---", "<!-- c", SIGNED]))
fences = st.builds(
    lambda mark, info, lines: "\n".join((mark + info, *lines, mark)),
    st.sampled_from(["```", "````", "~~~"]),
    st.sampled_from(["", "sh"]),
    code,
)
quotes = st.lists(sentences, min_size=1, max_size=3).map(lambda lines: "\n".join(f"> {line}" for line in lines))
tables = st.sampled_from(["| a | b |\n|---|---|\n| 1 | 2 |", "a | b\n--|--\n1 | 2\n3 | 4"])
headings = st.sampled_from(["# Title", "### Part ###", "Title\n=====", "Part\n----", "***", "- - -", "<!-- note -->"])


def lists_of(inner):
    def as_list(marker, items, gap):
        inside = "\n" + " " * len(marker)
        texts = (marker + "\n\n".join((first, *rest)).replace("\n", inside) for first, rest in items)
        return gap.join(texts)

    item = st.tuples(paragraphs | fences, st.lists(inner, max_size=2))
    marker = st.sampled_from(["- ", "* ", "+ ", "-   ", "1. ", "10) "])
    return st.builds(as_list, marker, st.lists(item, min_size=1, max_size=3), st.sampled_from(["\n", "\n\n"]))


blocks = st.recursive(paragraphs | fences | quotes | tables, lists_of, max_leaves=5)


@given(st.lists(blocks | lists_of(blocks) | headings, max_size=5))
def test_a_well_formed_file_has_the_blocks_that_markdown_it_finds(parts):
    text = "\n\n".join(parts) + "\n"
    lines = split_lines(text)
    theirs = []
    for token in MarkdownIt().enable("table").parse(text):
        is_item = token.type == "list_item_open" and token.level == 1
        is_block = token.type in ("paragraph_open", "fence", "blockquote_open", "table_open", "heading_open")
        if is_item or (is_block and token.level == 0):
            start, end = token.map
            while not lines[end - 1].strip():
                end -= 1
            theirs.append((int(token.tag[1]) if token.type == "heading_open" else 0, start, end))

    assert [block[:3] for block in Scanner(lines).blocks()] == theirs
