"""Editing an agent's JSON settings changes what was meant, and no other byte."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mematrix.features.install.jsonc import JsonText

GAPS = st.lists(st.sampled_from([" ", "\n", "\t", "\r\n", '// a, "b" }\n', "/* ], // */"]), max_size=3).map("".join)
NAMES = st.sampled_from(["a", "b", "http://x", "中文", '"}', "/*"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


def spell(draw, value):
    if isinstance(value, dict):
        members = [f"{json.dumps(key)}{draw(GAPS)}:{draw(GAPS)}{spell(draw, item)}" for key, item in value.items()]
    elif isinstance(value, list):
        members = [spell(draw, item) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    inside = ",".join(draw(GAPS) + member + draw(GAPS) for member in members)
    inside += ("," if members and draw(st.booleans()) else "") + draw(GAPS)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


@st.composite
def settings(draw):
    value = draw(st.dictionaries(NAMES, VALUES, min_size=1, max_size=3))
    return value, draw(GAPS) + spell(draw, value) + draw(GAPS)


@given(settings())
def test_adding_then_removing_gives_back_the_same_text(case):
    value, text = case
    document = JsonText(text, trailing_commas=True)
    assert document.value == value

    document.put(("new", "list", 0), {"x": 1})
    assert document.value == {**value, "new": {"list": [{"x": 1}]}}

    document.remove(("new",))
    assert document.text == text


@given(settings(), st.data())
def test_removing_any_member_leaves_the_others(case, data):
    value, text = case
    key = data.draw(st.sampled_from(list(value)))
    document = JsonText(text, trailing_commas=True)

    document.remove((key,))

    assert document.value == {name: item for name, item in value.items() if name != key}


def test_an_addition_follows_the_files_layout():
    document = JsonText('{\r\n\t"a": 1 // why\r\n}\r\n')
    document.put(("b", "c"), 2)
    assert document.text == '{\r\n\t"a": 1, // why\r\n\t"b": {\r\n\t\t"c": 2\r\n\t}\r\n}\r\n'


@pytest.mark.parametrize(
    "text", ["", "{", '{"a" 1}', '{"a": 1 "b": 2}', "{a: 1}", '{"a": 1,}', "{} {}", "{} /* open", "[,]", "[" * 5000]
)
def test_broken_json_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        JsonText(text)
