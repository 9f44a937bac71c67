import os

from mematrix.agents.registry import PluginAgent
from mematrix.i18n import marked
from mematrix.version import __version__


class Hermes(PluginAgent):
    """It reads AGENTS.md, but cuts a long one and drops one that its filter mistrusts. So we count on none."""

    title = "Hermes Agent"
    programs = ("hermes",)
    default_folder = "AppData/Local/hermes" if os.name == "nt" else ".hermes"
    folder_variables = (("HERMES_HOME", ""),)
    shell_variables = ("HERMES_SESSION_ID",)
    briefs_at_prompt = True
    unproven_file_hook = True  # Of the plugins that add to a tool's result, only the first is heard.
    server_files = ("config.yaml",)
    server_keys = ("mcp_servers",)
    hook_file = "plugins/mematrix/__init__.py"
    sources = ("hooks/hermes.py",)
    manifests = {
        "plugin.yaml": f"name: mematrix\nversion: {__version__}\ndescription: Gives Hermes your Mematrix memory.\n"
    }
    switch = ("plugins", "enabled"), None
    others_chat = True
    advice = marked("Whoever can chat with your Hermes Agent can be told your memories.")
