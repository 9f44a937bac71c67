import os

from mematrix.agents.registry import PluginAgent


class Hermes(PluginAgent):
    """It reads AGENTS.md, but cuts a long one and drops one that its filter mistrusts. So we count on none."""

    title = "Hermes Agent"
    programs = ("hermes",)
    default_folder = "AppData/Local/hermes" if os.name == "nt" else ".hermes"
    folder_variables = (("HERMES_HOME", ""),)
    shell_variables = ("HERMES_SESSION_ID",)
    client_prefix = "hermes"
    briefs_at_prompt = True
    server_files = ("config.yaml",)
    server_key = "mcp_servers"
    server_extras = {"env": {"MEMATRIX_SOURCE": "hermes"}}  # It doesn't tell a server its name.
    hook_file = "plugins/mematrix/__init__.py"
