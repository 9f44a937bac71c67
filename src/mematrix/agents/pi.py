from mematrix.agents.registry import PluginAgent


class Pi(PluginAgent):
    title = "pi"
    programs = ()  # Other programs are named `pi` too, so only its folder shows that it is here.
    default_folder = ".pi/agent"
    folder_variables = (("PI_CODING_AGENT_DIR", ""),)
    shell_variables = ("PI_CODING_AGENT",)
    project_context = (("AGENTS.md", "CLAUDE.md"),)
    server_files = ()  # It has no MCP client.
    hook_file = "extensions/mematrix.js"
    sources = ("hooks/run.js", "hooks/pi.js")
