"""The small words that search, dedup and review treat specially. This imports nothing, so a hook can load it."""

NEGATIONS = frozenset(("no", "not", "never", "avoid", "cannot", "without", "不", "别", "没", "勿", "禁"))
# A line of a program's output that has one of these may report a failure.
ERROR_WORDS = (
    *("error", "exception", "fatal", "fail", "panic", "denied", "refused", "not found", "no such", "timed out"),
    *("cannot", "could not", "unable to", "err!", "错误", "异常", "失败", "报错", "錯誤", "異常", "失敗"),
)
# A statement means the same without these, so two that differ only in them are duplicates.
FILLERS = frozenset(("a", "an", "the", "please", "really", "basically", "actually"))
# These may change what a statement means, but don't say what it is about, so search passes over them.
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could d did
    didn do does doesn doing don each for from had has have having he her here hers him his how i if in into is isn it
    its just ll m many may me might more most much my of on or other our ours over re s shall she should so some such t
    than that the their them then there these they this those to too us ve very was wasn we were what when where which
    while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)


def is_plain_name(name: str) -> bool:
    """Whether a file's name has no control character. It may have a wide space, or an emoji with a joiner."""
    return name.replace("\u3000", "").replace("\xa0", "").replace("\u200d", "").isprintable()
