"""What a topic or a heading says about the memories under it."""

REJECTED = "Rejected: "

_TOPIC_KINDS = {
    "preferences": "preference",
    "architecture": "decision",
    "conventions": "convention",
    "troubleshooting": "bug",
    "state": "state",
}
_CUES = (
    ("rejected", ("reject", "dead end", "abandon", "dropped", "否决", "否決", "放弃", "放棄", "弃用", "走不通")),
    ("rule", ("rule", "must", "never", "mandatory", "规则", "規則", "必须", "必須", "禁止")),
    ("bug", ("bug", "pitfall", "gotcha", "troubleshoot", "known issue", "坑", "故障", "排错", "常见问题")),
    ("decision", ("decision", "architecture", "决策", "決策", "决定", "決定", "架构", "架構")),
    ("preference", ("preference", "偏好", "喜好")),
    ("convention", ("convention", "guideline", "style", "standard", "约定", "約定", "规范", "規範", "风格")),
)
_REVERSING = (*_CUES[0][1], "never", "don't", "do not", "avoid", "deprecated", "不要", "禁止", "避免", "废弃", "廢棄")
# These set a condition only at the start of a title: "For admins", but not "Tips for reviewers".
_OPENS_CONDITION = (
    "if ", "when", "unless ", "except", "before", "after", "until ", "during ", "while ", "without ", "for ", "on ",
    "no ", "old ",
)  # fmt: skip
_CONDITIONS = (
    "only ", "(for ", "(if ", "(when ", "not ", "bad ", "wrong", "incorrect", "anti pattern", "antipattern",
    "forbidden", "prohibited", "legacy", "obsolete", "outdated", "superseded", "alternatives", "considered", "mistake",
    "out of scope", "non goal", "todo", "planned", "❌", "🚫", "⛔",
    "如果", "若", "仅", "僅", "只", "除非", "时 ", "時 ", "前 ", "后 ", "後 ", "期间", "情况", "适用", "不", "勿", "别",
    "严禁", "错误", "反例", "反模式", "旧", "待办",
    "stop doing", "stop using", "blacklist", "blocklist", "denylist", "red line", "taboo", "banned", "off limits",
    "ask before", "ask me before", "ask first", "ask me first", "check with", "confirm before", "needs approval",
    "need approval", "requires approval", "require approval", "approval required", "needs permission",
    "红线", "紅線", "禁忌", "黑名单", "黑名單", "禁区", "雷区", "禁用", "慎用", "征得", "先问", "需要确认", "需确认",
    "需要批准", "需要审批", "需审批",
)  # fmt: skip
_BOTH_WAYS = ("must and must not", "do's and don", "dos and don", "do and don")


def _has_cue(title: str, cues: tuple[str, ...]) -> bool:
    title = f" {title.lower()}".replace("-", " ").replace("’", "'")
    # An English cue must start a word: "debug" is no bug.
    return any((f" {cue}" if cue.isascii() else cue) in title for cue in cues)


def suggested_kind(title: str) -> str | None:
    return next((kind for kind, cues in _CUES if _has_cue(title, cues)), None)


def reverses(title: str) -> bool:
    """Whether a line under this heading means its opposite, as under "Rejected" or "Never do these"."""
    return _has_cue(title, _REVERSING)


def governs(title: str) -> bool:
    """Whether a line would be untrue without this heading, because it negates the line or sets a condition."""
    plain = f"{title.lower()} ".replace("’", "'").lstrip("0123456789.)*_ ")
    if any(words in plain for words in _BOTH_WAYS) or plain.startswith(("mandatory", "required")):
        return False
    return reverses(title) or plain.startswith(_OPENS_CONDITION) or _has_cue(plain, _CONDITIONS)


def says_rejected(text: str) -> bool:
    """Whether a rejected approach says so itself, in its first word."""
    return text[:8].lower().startswith(("rejected", "否决", "已否决", "否決", "已否決"))


def usual_kind(place: str) -> str:
    scope, _, topic = place.partition("/")
    if scope == "timeline":
        return "note"
    return _TOPIC_KINDS.get(topic.lower()) or suggested_kind(topic) or "fact"
