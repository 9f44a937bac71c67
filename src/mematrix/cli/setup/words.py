"""What `setup` says around its questions, in English and Chinese."""

from dataclasses import dataclass

from mematrix.features.setup.script import STAGES


@dataclass(frozen=True, slots=True)
class Words:
    stages: tuple[str, str, str]
    welcome: str
    examples: str
    saved: str
    unsaved: str
    undone: str
    nothing_to_undo: str
    summary: str
    review: str
    secret: str
    stopped: str
    missing: str
    complete: str
    absent: str
    next: str
    onward: str
    steps: str
    import_: str
    install: str
    semantic: str
    confirm: str


WORDS = {
    "en": Words(
        stages=("About you", "What you work with", "How you like to work"),
        welcome="Each answer is saved at once, as Markdown in {}\n"
        'Enter skips a question, "?" explains it, "undo" takes back your last answer, and Ctrl-C stops.',
        examples=" ({}…)",
        saved="Saved: {}",
        unsaved="Nothing saved.",
        undone="Taken back: {}",
        nothing_to_undo="There is no answer to take back.",
        summary="## What was saved",
        review="If any line is wrong, type its number to take it back. Enter keeps the rest.",
        secret="Leave the secret out, or say where it is kept.",
        stopped="Stopped. Every answer so far is saved.",
        missing="Answered: {} of {}. `mematrix setup` asks the rest.",
        complete="Every question is answered. To change an answer, use `mematrix edit` or `mematrix forget`.",
        absent="Nothing is set up yet.",
        next="Next question: {}",
        onward="Your memory is in {}\nRead it with `mematrix recall`.",
        steps="## Next steps",
        import_="Bring in the memory that you already have: {}",
        install="Connect your agents, so that they read this memory: {}",
        semantic="Turn on search by meaning, to find a memory without its exact words. It downloads {} MB, once.",
        confirm="Do it now? [y/N]",
    ),
    "zh": Words(
        stages=("关于你", "技术栈", "工作偏好"),
        welcome="每个回答都会立即存成 Markdown，位置：{}\n"
        "回车跳过一题，输入“?”看解释，输入“撤销”收回上一条，Ctrl-C 结束。",
        examples="（{}…）",
        saved="已保存：{}",
        unsaved="这题没有保存。",
        undone="已撤销：{}",
        nothing_to_undo="没有可以撤销的回答。",
        summary="## 这次保存的内容",
        review="哪条不对，就输入它的序号来撤销。按回车保留其余的。",
        secret="这条回答像是包含密码或密钥，没有保存。请去掉它，或只说明它存放在哪里。",
        stopped="已结束，之前的回答都已保存。",
        missing="已回答 {} 题，共 {} 题。运行 `mematrix setup` 可回答其余问题。",
        complete="所有问题都已回答。要修改回答，请用 `mematrix edit` 或 `mematrix forget`。",
        absent="还没有初始化。",
        next="下一个问题：{}",
        onward="你的记忆在 {}\n用 `mematrix recall` 查看。",
        steps="## 接下来",
        import_="导入你已有的记忆：{}",
        install="接入你的 AI 助手，让它们读到这份记忆：{}",
        semantic="开启语义搜索，换个说法也能搜到。需要下载 {} MB，只下载一次。",
        confirm="现在就做吗？[y/N]",
    ),
}


def heading(stage: str, words: Words) -> str:
    number = STAGES.index(stage)
    return f"## {words.stages[number]} ({number + 1}/{len(STAGES)})"
