from mematrix.agents.registry import PluginAgent, as_json
from mematrix.i18n import marked

_MANIFEST = as_json(
    id="mematrix",
    activation={"onStartup": True},
    contracts={"agentToolResultMiddleware": ["openclaw"]},
    configSchema={"type": "object"},
)


class OpenClaw(PluginAgent):
    title = "OpenClaw"
    programs = ("openclaw",)
    default_folder = ".openclaw"
    folder_variables = (("OPENCLAW_STATE_DIR", ""), ("OPENCLAW_HOME", ".openclaw"))
    shell_variables = ("OPENCLAW_SHELL",)
    server_files = ("openclaw.json",)
    server_keys = ("mcp", "servers")
    hook_file = "extensions/mematrix/index.mjs"
    trailing_commas = others_chat = True
    sources = ("hooks/run.js", "hooks/openclaw.js")
    manifests = {"openclaw.plugin.json": _MANIFEST}
    switch = ("plugins", "entries"), {"enabled": True, "hooks": {"allowConversationAccess": True}}
    advice = marked("If OpenClaw's settings have a list plugins.allow, add mematrix to it.")

    def keeps_text_of(self, moment: str) -> bool:
        return moment != "prompt"  # It stores the user's message without what we added to it.
