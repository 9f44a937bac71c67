from mematrix.agents.registry import PluginAgent


class Cline(PluginAgent):
    title = "Cline"
    programs = ("cline",)
    default_folder = ".cline"
    folder_variables = (("CLINE_DIR", ""),)
    server_files = ("data/settings/cline_mcp_settings.json",)
    hook_file = "plugins/mematrix.js"
    sources = ("hooks/run.js", "hooks/cline.js")
