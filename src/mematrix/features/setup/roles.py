"""Lines of work and job titles, by which the interview fits its questions to the person."""

import re
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Field:
    """A line of work. It decides which languages are suggested and which follow-ups are worth asking."""

    en: str
    zh: str
    cues: str
    languages: tuple[str, ...]
    frameworks: tuple[str, ...]  # categories of the vocabulary
    has_servers: bool = True
    builds_software: bool = True  # rather than using code to analyse something


FIELDS = (
    Field(
        "full-stack work",
        "全栈开发",
        r"full.?stack|全栈|全端",
        ("TypeScript", "Python", "Go"),
        ("frontend framework", "web framework"),
    ),
    Field(
        "backend work", "后端开发", r"back.?end|server.side|后端|服务端", ("Go", "Python", "Java"), ("web framework",)
    ),
    Field(
        "frontend work",
        "前端开发",
        r"front.?end|前端",
        ("TypeScript", "JavaScript"),
        ("frontend framework",),
        has_servers=False,
    ),
    Field(
        "mobile work",
        "移动开发",
        r"\b(?:mobile|ios|android)\b|移动端|移动开发|安卓",
        ("Swift", "Kotlin", "Dart"),
        ("mobile framework",),
        has_servers=False,
    ),
    Field(
        "data work",
        "数据和算法工作",
        r"\b(?:data|ml|machine learning)\b|数据(?!库)|算法|机器学习",
        ("Python", "SQL", "R"),
        ("machine learning framework", "data tool"),
        builds_software=False,
    ),
    Field(
        "infrastructure work", "运维工作", r"\b(?:devops|sre|infra(?:structure)?)\b|运维|基础设施", ("Go", "Python"), ()
    ),
    Field("game work", "游戏开发", r"\bgames?\b|游戏", ("C#", "C++"), ("game engine",), has_servers=False),
    Field(
        "embedded work", "嵌入式开发", r"\b(?:embedded|firmware)\b|嵌入式", ("C", "C++", "Rust"), (), has_servers=False
    ),
    Field(
        "your research",
        "科研",
        r"biolog|bioinformatic|ecolog|genom|neurosci|chemi|physic|astronom|geolog|medic|psycholog|sociolog|econom|statisti"
        r"|\b(?:maths?|mathematics|phd|postdoc|research(?:er)?)\b"
        r"|生物|生信|生态|化学|物理|天文|地质|医学|心理学|社会学|经济学|统计|数学|博士|科研|研究员",
        ("Python", "R", "MATLAB"),
        ("data tool",),
        has_servers=False,
        builds_software=False,
    ),
)
FRAMEWORKS = (
    "web framework",
    "frontend framework",
    "mobile framework",
    "desktop framework",
    "machine learning framework",
    "data tool",
    "game engine",
)

ANY_FIELD = Field("your work", "开发", "", ("Python", "TypeScript", "Go", "Java"), FRAMEWORKS)

JOBS = (
    "engineer|developer|dev|programmer|architect|designer|scientist|analyst|researcher|student|manager|lead|founder|sre"
    "|teacher|writer|consultant|freelancer|postdoc"
)
JOBS_ZH = "工程师|开发|程序员|架构师|设计师|分析师|研究员|学生|经理|负责人|前端|后端|全栈|运维|研究生|博士生|老师|教师"

STUDENT = (
    r"\b(?:student|undergrad\w*|studying)\b"
    r"|学生|研究生|[本硕博][科士]生|在读|读[研博]|[大研博][一二三四](?![些点个])"
)
# Those who write code, if at all, as a means to something else. They are not asked about tests, databases or deploying.
NOT_A_DEVELOPER = (
    rf"{STUDENT}|\b(?:designer|product manager|pm|writer|teacher|professor|researcher|postdoc|marketer|lawyer|doctor"
    r"|nurse|accountant|bookkeeper|journalist|translator|recruiter|salesperson|pharmacist|therapist|librarian|chef)\b"
    r"|设计师|产品经理|运营|作家|老师|教师|教授|研究员|律师|医生|护士|会计|记者|销售|公务员|药师|厨师"
)
_ENDS = r"(?= ?(?:$|[,.;:!。(—-]|(?:and|but|so|or|at all|myself|though)\b))"
# "I don't write code comments" and "I'm not a frontend developer" deny less than this.
WRITES_NO_CODE = (
    r"(?:^|[,;:] ?|\b(?:i|and|but|who) )(?:do not|don'?t|doesn't|can't|cannot|never) "
    r"(?:really |actually |know how to )?"
    rf"(?:code|program|(?:write|do) (?:any )?(?:code|coding|programming)){_ENDS}"
    r"|(?:^|[,;:我也但] ?)(?:平时|完全|从来?|并|也)?不[会懂]?(?:[写敲]?代码|编程|写程序)(?=$|[,.;!。的了])"
)
_NO_PROGRAMMER = (
    r"(?:^|[,;:(] ?|\b(?:i'?m|i am|and|but) )(?:really |actually )?(?:not|no) (?:really |much of )?(?:an? )?"
    r"(?:software |professional |real |very )?(?:programmer|developer|dev|coder|engineer|techie|technical(?: person)?)"
    rf"(?:{_ENDS}|\))|\b(?:i'm|i am|role is|role:) (?:an? )?non.?(?:technical|programmer|developer|coder)"
    r"|(?:^|[,;:我但] ?)[并也又]?(?:不是|非|不做|不搞|不懂)(?:一?[个名]|[做搞干])?(?:专业的?)?"
    r"(?:程序员|码农|开发(?:者|人员)?|(?:软件)?工程师|技术(?:人员|出身)?)(?=$|[,.;!。的])"
)


def denies_programming(text: str) -> bool:
    """Whether someone says that they are no programmer, or write no code. The text is folded and in lower case."""
    return re.search(f"{WRITES_NO_CODE}|{_NO_PROGRAMMER}", text) is not None
