"""Teaching rich to wrap Chinese. It breaks a line only at a space, and cuts a longer word short with "…"."""

import re

from rich import _wrap
from rich.text import Text

_CHINESE = "\u3400-\u9fff"
# Punctuation stays with the word that it opens or closes.
_OPENING = "（“「《"
_CLOSING = "，。、；：？！）”」》…"
_WORD = rf"[{_OPENING}]*(?:[{_CHINESE}]|[^\s{_CHINESE}{_OPENING}{_CLOSING}]+)[{_CLOSING}]*"


def wrap_chinese() -> None:
    _wrap.re_word = re.compile(rf"\s*(?:{_WORD}|\S)\s*")
    # Rich counts characters here, not columns, so the space after a full line of Chinese made it too long.
    Text.rstrip_end = lambda self, size: self.rstrip()  # type: ignore[method-assign]
