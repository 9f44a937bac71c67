"""What the setup interview can ask, in English and Chinese. questions.py decides which of it to ask."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mematrix.features.setup.roles import JOBS, JOBS_ZH
from mematrix.language.tokens import is_cjk

LANGUAGES = ("en", "zh")
STAGES = ("profile", "technical", "preferences")


@dataclass(frozen=True, slots=True)
class Wording:
    """One question in one language. `{about}` is what an earlier answer named, and `{}` is this answer."""

    prompt: str
    label: str  # stands before an answer that would not fit the sentence
    sentence: str = ""
    examples: tuple[str, ...] = ()  # where the vocabulary has none
    none: str = ""  # what an answer of "none" says; without this it skips the question
    dated: str = ""  # wraps an answer that will not stay true; here `{about}` is the day


@dataclass(frozen=True, slots=True)
class Subject:
    """Something to ask about, and how to tell that a memory already covers it."""

    stage: str
    en: Wording
    zh: Wording
    category: str = ""  # covered by saying that one uses a term of this category of the vocabulary
    pattern: str = ""  # or by a clause that starts like this, in lower case
    topic: str = ""  # the global topic that the answer goes to, if not the stage's
    expires: str = ""


def fill(template: str, about: str, answer: Sequence[str] = ()) -> str:
    """Fill the gaps, with a space wherever Chinese meets Latin letters."""
    text = ""
    fillings = {"{}": answer, "{about}": [about]}
    for piece in (piece for part in re.split(r"(\{\w*\})", template) for piece in fillings.get(part, [part])):
        edges = text[-1:] + piece[:1]
        meets = len(edges) == 2 and any(map(is_cjk, edges)) and re.search(r"[A-Za-z0-9+#]", edges)
        text += " " + piece if meets else piece
    return text


SUBJECTS = {
    "name": Subject(
        "profile",
        Wording("What should your agents call you?", "What to call me", "My name is {}"),
        Wording("希望 AI 助手怎么称呼你？", "对我的称呼", "我叫{}"),
        pattern=r"my name(?: is|'s) |call me (?!when|if|before|after|back|out|on |at )|(?:name|姓名|名字|称呼) ?:"
        r"|我叫(?![了过你他她])|(?:请|可以)?叫我|我的名字",
    ),
    "role": Subject(
        "profile",
        Wording("What is your role?", "My role", "My role is {}", ("backend engineer", "data scientist", "student")),
        Wording("你的角色是什么？", "我的角色", "我的角色是{}", ("后端工程师", "数据分析师", "学生")),
        pattern=rf"i(?: am|'m) (?:an?|the) (?:\S+ ){{0,4}}(?:{JOBS})\b|i work as |my (?:role|job|title) is "
        rf"|(?:role|job|角色|职业|职位) ?:|我是.{{0,16}}(?:{JOBS_ZH})|我的(?:角色|职业|职位)",
    ),
    "field": Subject(
        "profile",
        Wording(
            "What do you mostly work on?",
            "What I mostly work on",
            "I mostly work on {}",
            ("backend", "frontend", "mobile", "data"),
        ),
        Wording("你主要做哪个方向？", "我的主要方向", "我主要做{}", ("后端", "前端", "移动端", "数据")),
    ),
    "study": Subject(
        "profile",
        Wording("What do you study?", "What I study", "I study {}", ("computer science", "biology", "design")),
        Wording("你学什么专业？", "我的专业", "我的专业是{}", ("计算机", "生物", "设计")),
    ),
    "background": Subject(
        "profile",
        Wording(
            "What is your background?", "My background", examples=("eight years in payments", "new to programming")
        ),
        Wording("你有怎样的背景和经验？", "我的背景", examples=("做了八年支付系统", "刚开始学编程")),
        pattern=r"i have \S+ years|my background|(?:background|experience|背景|经验) ?:"
        r"|我有.{1,6}年.{0,16}经验|我的背景",
    ),
    "character": Subject(
        "profile",
        Wording(
            "How would you describe yourself?", "My character", examples=("direct", "curious", "careful about details")
        ),
        Wording("你会怎么形容自己的性格？", "我的性格", examples=("直接", "好奇", "注重细节")),
        pattern=r"my (?:character|personality)|(?:character|personality|性格) ?:|我的?性格",
    ),
    "language": Subject(
        "technical",
        Wording(
            "Which languages do you use for {about}?",
            "My programming languages",
            "I program in {}",
            none="I don't write code",
        ),
        Wording("你做{about}用什么语言？", "我的编程语言", "我用{}编程", none="我不写代码"),
        category="language",
    ),
    "framework": Subject(
        "technical",
        Wording(
            "Which framework do you use with {about}?",
            "My framework for {about}",
            "I use {} with {about}",
            none="I use {about} without a framework",
        ),
        Wording("写{about}时你用什么框架？", "我写{about}用的框架", "我写{about}用{}", none="我写{about}不用框架"),
    ),
    "libraries": Subject(
        "technical",
        Wording("Which libraries do you rely on in {about}?", "My libraries for {about}", "I use {} with {about}"),
        Wording("写{about}时你常用哪些库？", "我写{about}常用的库", "我写{about}用{}"),
    ),
    "components": Subject(
        "technical",
        Wording(
            "Which component library do you use with {about}?",
            "My component library",
            "I use {} as my component library",
            none="I use no component library",
        ),
        Wording("你给{about}配什么组件库？", "我的组件库", "我用{}作为组件库", none="我不用组件库"),
        category="component library",
    ),
    "packages": Subject(
        "technical",
        Wording(
            "Which package manager do you use for {about}?", "My package manager", "I use {} as my package manager"
        ),
        Wording("写{about}时你用什么包管理器？", "我的包管理器", "我用{}作为包管理器"),
        category="package manager",
    ),
    "tests": Subject(
        "technical",
        Wording(
            "What do you test {about} with?",
            "My test tools",
            "I use {} as my test tool",
            none="I use no test framework",
        ),
        Wording("你用什么测试{about}代码？", "我的测试工具", "我用{}作为测试工具", none="我不用测试框架"),
        category="test framework",
    ),
    "database": Subject(
        "technical",
        Wording("Which database do you use?", "My database", "I use {} as my database", none="I use no database"),
        Wording("你用什么数据库？", "我的数据库", "我用{}作为数据库", none="我不用数据库"),
        category="database",
    ),
    "orm": Subject(
        "technical",
        Wording(
            "Which ORM or query library do you use with {about}?",
            "My ORM or query library",
            "I query databases with {}",
            none="I use no ORM",
        ),
        Wording("你用什么 ORM 或查询库访问{about}？", "我的 ORM 或查询库", "我用{}访问数据库", none="我不用 ORM"),
        category="orm",
    ),
    "cloud": Subject(
        "technical",
        Wording("Where do you deploy?", "Where I deploy", "I deploy to {}"),
        Wording("你把服务部署在哪里？", "我部署服务的地方", "我把服务部署在{}"),
        category="cloud",
    ),
    "system": Subject(
        "technical",
        Wording("Which operating system do you work on?", "My operating system", "I use {} as my operating system"),
        Wording("你用什么操作系统？", "我的操作系统", "我用{}作为操作系统"),
        category="operating system",
        pattern=r"i(?:'m| am| work| use)(?: on)? an? mac(?:book)?\b|我.{0,3}用的?是? ?mac(?:book)?(?![a-z])",
    ),
    "editor": Subject(
        "preferences",
        Wording("Which editor do you use?", "My editor", "I use {} as my editor"),
        Wording("你用什么编辑器？", "我的编辑器", "我用{}作为编辑器"),
        category="editor",
    ),
    "theme": Subject(
        "preferences",
        Wording(
            "Which theme do you use in {about}?", "My editor's theme", "My theme is {}", ("dark", "light", "Catppuccin")
        ),
        Wording("你在{about}里用什么主题？", "我的编辑器主题", "我的主题是{}", ("深色", "浅色", "Catppuccin")),
        category="theme",
    ),
    "reply-language": Subject(
        "preferences",
        Wording(
            "Which language should agents answer you in?",
            "The language to answer me in",
            "I want answers in {}",
            ("English", "Chinese"),
        ),
        Wording("希望 AI 助手用什么语言回复？", "回复我时用的语言", "我希望 AI 助手用{}回复", ("中文", "英文")),
        pattern=r".{0,24}\b(?:answer|repl|respon)\w* (?:to me |me )?in (?:\w+ )?(?:english|chinese|japanese)"
        r"|.{0,12}[中英日][文语](?:回复|回答|回覆|交流)|.{0,4}(?:回复|回答|回覆).{0,6}[中英日][文语]",
    ),
    "reply-style": Subject(
        "preferences",
        Wording(
            "How do you like your answers?",
            "How I like answers",
            examples=("short, with the code first", "step by step"),
        ),
        Wording("你喜欢什么样的回答？", "我喜欢的回答方式", examples=("简短，先给代码", "一步步讲清楚")),
        pattern=r"(?:i (?:prefer|like|want)|keep) (?:\w+ )?(?:(?:short|brief|concise|detailed) (?:answers|replies)"
        r"|(?:answers|replies) (?:short|brief|concise))"
        r"|我喜欢(?:简洁|简短|详细)的?回[答复]|回[答复](?:要|尽量)(?:简洁|简短|详细)",
    ),
    "workflow": Subject(
        "preferences",
        Wording(
            "How should an agent work with you?",
            "How I like an agent to work",
            examples=("plan before editing", "tests first", "small commits"),
        ),
        Wording(
            "你希望 AI 助手怎样和你协作？",
            "我希望 AI 助手这样工作",
            examples=("先给计划再动手", "先写测试", "小步提交"),
        ),
    ),
    "rule": Subject(
        "preferences",
        Wording(
            "Is there a rule that agents must always keep?",
            "A rule for my agents",
            examples=("Never force-push", "Ask before adding a dependency"),
        ),
        Wording(
            "有没有 AI 助手必须遵守的规则？", "AI 助手必须遵守的规则", examples=("不要强制推送", "加依赖之前先问我")
        ),
    ),
    # New questions go last, so that a file of piped answers keeps its order.
    "current": Subject(
        "preferences",
        Wording(
            "What are you working on now? This answer is kept for 30 days.",
            "What I am working on",
            "I am working on {}",
            dated="{} (as of {about})",
        ),
        Wording("你最近在做什么？这条回答只保留 30 天。", "我最近在做的事", "我最近在做{}", dated="{}（截至{about}）"),
        topic="profile",
        expires="30d",
    ),
    "timezone": Subject(
        "preferences",
        Wording("Which time zone are you in?", "My time zone", examples=("UTC+1", "US Pacific", "Berlin")),
        Wording("你在哪个时区？", "我的时区", examples=("北京时间", "UTC+8")),
        pattern=r"(?:my )?time ?zone(?: is|:)|i(?:'m| am) (?:in|on) .{0,20}(?:time|utc|gmt)\b|我.{0,8}时区|时区 ?[:是]",
        topic="profile",
    ),
}
# The same question, for someone who may not program at all.
SUBJECTS["coding"] = replace(
    SUBJECTS["language"],
    en=replace(SUBJECTS["language"].en, prompt="If you write any code, which languages do you use?"),
    zh=replace(SUBJECTS["language"].zh, prompt="如果你也写代码，用什么语言？"),
)
