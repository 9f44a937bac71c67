"""What each question of the interview means, in English and Chinese, for someone who asks back."""

EXPLANATIONS = {
    "name": {
        "en": "A first name or a nickname is enough.",
        "zh": "名字或昵称都可以。",
    },
    "role": {
        "en": "Your job, or what you do if you have none. Agents use it to judge how much to explain.",
        "zh": "你的职业或身份。AI 助手会据此决定讲多细。",
    },
    "field": {
        "en": "The kind of thing that you build or look into. It decides which tools come up next.",
        "zh": "你平时做的是哪一类东西。后面问哪些工具由它决定。",
    },
    "study": {
        "en": "Your subject or major. It decides which tools come up next.",
        "zh": "你的专业或研究方向。后面问哪些工具由它决定。",
    },
    "background": {
        "en": "How long you have programmed, and what you know well, so that agents don't explain what you know.",
        "zh": "你写了多久代码、熟悉哪些领域，这样 AI 助手就不会重复你懂的东西。",
    },
    "character": {
        "en": "Anything about your temper that would help someone work with you, such as liking blunt feedback.",
        "zh": "和你共事的人最好知道的脾气习惯，比如喜欢有话直说。",
    },
    "language": {
        "en": 'Programming languages. Agents will write their examples in them. Say "none" if you don\'t write code.',
        "zh": "指编程语言，AI 助手会用它写示例。不写代码就回答“不写代码”。",
    },
    "framework": {
        "en": 'A framework is a large library that gives a program its structure. Say "none" if you use none.',
        "zh": "框架是给程序搭好骨架的大型库。没用就回答“没有”。",
    },
    "libraries": {
        "en": "The packages that you load in most of your scripts, for tables or plots, say.",
        "zh": "你的脚本里经常加载的包，比如处理表格或画图用的。",
    },
    "components": {
        "en": 'A set of ready-made buttons, forms and dialogs. Say "none" if you write your own.',
        "zh": "现成的按钮、表单、对话框等界面组件。都是自己写的就回答“没有”。",
    },
    "packages": {
        "en": "The command with which you install libraries. Agents will then use the same one.",
        "zh": "你安装第三方库时用的命令。AI 助手会用同一个。",
    },
    "tests": {
        "en": 'The tool that runs your automated tests. Say "none" if you write none.',
        "zh": "运行自动化测试的工具。不写测试就回答“没有”。",
    },
    "database": {
        "en": 'Where your programs keep their data. Say "none" if they use plain files.',
        "zh": "你的程序把数据存在哪里。只用普通文件就回答“没有”。",
    },
    "orm": {
        "en": 'A library that writes or checks SQL for you. Say "none" if you write SQL by hand.',
        "zh": "替你生成或检查 SQL 的库。手写 SQL 就回答“没有”。",
    },
    "cloud": {
        "en": "Where your programs run for their users: a cloud, or servers of your own.",
        "zh": "你的程序上线后跑在哪里：某家云，或者自己的服务器。",
    },
    "system": {
        "en": "The system of the computer that you type on. Agents will give commands that work there.",
        "zh": "你自己电脑上的系统。AI 助手会给出能在上面运行的命令。",
    },
    "editor": {
        "en": "The program in which you write code. A notebook counts too.",
        "zh": "你用来写代码的软件，笔记本类的工具也算。",
    },
    "theme": {
        "en": "Your editor's colours. It matters only when an agent sets up a tool for you.",
        "zh": "编辑器的配色。只在 AI 助手帮你配置工具时用得上。",
    },
    "reply-language": {
        "en": "The human language of their replies, whichever language you ask in.",
        "zh": "AI 助手回复你时用的自然语言，与你提问用的语言无关。",
    },
    "reply-style": {
        "en": "How long a reply should be, and what should come first.",
        "zh": "回答要多长，先说什么。",
    },
    "workflow": {
        "en": "Whether an agent should ask first or just go ahead, and in how large steps.",
        "zh": "AI 助手该先问你还是直接动手，一次改多少。",
    },
    "rule": {
        "en": "Something that an agent must always or never do, in any project.",
        "zh": "不管在哪个项目里，AI 助手都必须做或绝不能做的事。",
    },
    "current": {
        "en": "The project or task that takes most of your time. It is saved with today's date, and then expires.",
        "zh": "最近占你时间最多的项目或任务。保存时会带上今天的日期，到期自动失效。",
    },
    "timezone": {
        "en": 'A city is enough. Agents need it to know what you mean by "tomorrow at nine".',
        "zh": "说城市就可以。这样 AI 助手才知道“明早九点”是几点。",
    },
}
