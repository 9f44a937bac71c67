"""Made-up developer memories in English and Chinese, the same on every run."""

import random
from datetime import date, timedelta

SUBJECTS = """cache queue database login checkout search upload webhook scheduler invoice session gateway worker
migration index report dashboard token email export import payment cart inventory billing router parser""".split()  # noqa: SIM905
TOOLS = """Postgres Redis Kafka Docker nginx React Django pytest pnpm Terraform Kubernetes SQLite Vite Celery
Grafana Stripe Playwright FastAPI Elasticsearch RabbitMQ""".split()  # noqa: SIM905
FAULTS = """timeout deadlock leak retry crash overflow latency regression warning race conflict outage""".split()  # noqa: SIM905
SUBJECTS_ZH = "缓存 队列 数据库 登录 结算 搜索 上传 回调 定时任务 发票 会话 网关 迁移 索引 报表 支付 库存 账单".split()  # noqa: SIM905
FAULTS_ZH = "超时 死锁 内存泄漏 重试 崩溃 溢出 延迟 告警 冲突 乱码 丢数据 卡顿".split()  # noqa: SIM905
SENTENCES = (
    "Fixed a {fault} in the {subject} service by tuning {tool}; see {rare} and ticket {number}",
    "The {subject} job uses {tool} because {other} caused a {fault} under load in {rare}",
    "Tried {other} for the {subject} and dropped it after the {fault} on build {number}",
    "Moved {rare} out of src/{subject}/handlers.py so that {tool} stops reporting a {fault}",
    "Release {number} made the {subject} faster, but watch the {tool} {fault} in {rare}",
    "修复了{subject_zh}模块的{fault_zh}问题，原因是 {tool} 配置不对，详见 {rare} 第 {number} 行",
    "{subject_zh}服务改用 {tool}，因为 {other} 在高峰期会{fault_zh}，工单 {number}",
    "今天排查 {rare} 的{fault_zh}，发现{subject_zh}和 {tool} 的连接没有释放",
)
SOURCES = ("claude-code", "codex", "cursor", "gemini", "user")

COMMON_WORDS = ("timeout", "Postgres", "cache", "service", "超时", "缓存")
QUESTIONS = (
    "why did we drop Kafka for the checkout queue?",
    "how was the deadlock in the payment service fixed?",
    "what did codex find about the login timeout last month?",
    "支付模块的超时问题是怎么修复的？",
    "缓存服务为什么改用 Redis？",
)


def rare_word(rng: random.Random) -> str:
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(4))


def sentence(rng: random.Random, rare: str) -> str:
    tool, other = rng.sample(TOOLS, 2)
    return rng.choice(SENTENCES).format(
        tool=tool,
        other=other,
        rare=rare,
        number=rng.randrange(100_000),
        subject=rng.choice(SUBJECTS),
        fault=rng.choice(FAULTS),
        subject_zh=rng.choice(SUBJECTS_ZH),
        fault_zh=rng.choice(FAULTS_ZH),
    )


def memories(total: int, days: int) -> tuple[list[dict], list[str]]:
    """Batch lines (200 global, 300 for the project, the rest over the days), and rare words that they hold."""
    rng = random.Random(total)
    rare = [rare_word(rng) for _ in range(total // 3)]
    lines = [{"text": sentence(rng, rare[n % len(rare)]), "source": rng.choice(SOURCES)} for n in range(total)]
    for number, line in enumerate(lines):
        if number < 200:
            line["to"] = rng.choice(("profile", "technical", "preferences"))
        elif number < 500:
            line["to"] = rng.choice(("architecture", "conventions", "troubleshooting"))
        else:
            line |= {"to": "timeline", "date": str(date.today() - timedelta((total - 1 - number) * days // total))}
    held = " ".join(line["text"] for line in lines[:2000])
    return lines, [word for word in rare[:2000:50] if word in held]
