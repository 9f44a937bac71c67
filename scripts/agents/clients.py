"""A scratch machine with a home folder and a project, and how to run each real client on it against the mock."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from mock_model import URL, MockModel, ToolCall

CLIENTS = ("claude-code", "codex", "gemini", "opencode", "opencode2", "copilot", "qwen", "kimi", "hermes")
CLIENTS += ("pi", "codebuddy", "droid", "openclaw", "cline")
OFFLINE = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "npm_config_offline": "true",
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "KIMI_CODE_NO_AUTO_UPDATE": "1",
    "KIMI_DISABLE_TELEMETRY": "1",
    "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START": "0",
    "DO_NOT_TRACK": "1",
    "DISABLE_TELEMETRY": "1",
    "PI_OFFLINE": "1",
    "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false",
    "FACTORY_OTEL_ENABLED": "false",
    "FACTORY_DISABLE_KEYRING": "1",
    "OPENCLAW_NO_AUTO_UPDATE": "1",
    "OPENCLAW_DISABLE_BONJOUR": "1",
    "CLINE_NO_AUTO_UPDATE": "1",
    "CLINE_SESSION_BACKEND_MODE": "local",
}
SETTINGS = {
    ".codex/config.toml": """\
model_provider = "mock"
check_for_update_on_startup = false

[analytics]
enabled = false

# The scratch home is under a temp folder, which the sandbox would otherwise leave writable.
[sandbox_workspace_write]
exclude_slash_tmp = true
exclude_tmpdir_env_var = true

[model_providers.mock]
name = "mock"
wire_api = "responses"
""",
    ".gemini/settings.json": """\
{
  // A comment, which install must keep.
  "security": { "auth": { "selectedType": "gemini-api-key" } },
  "general": { "enableAutoUpdate": false },
  "privacy": { "usageStatisticsEnabled": false }
}
""",
    ".config/opencode/opencode.jsonc": """\
{
  "$schema": "https://opencode.ai/config.json",
  "model": "mock/m", // A comment, which install must keep.
  "provider": {
    "mock": {
      "npm": "@ai-sdk/openai-compatible",
      "options": { "baseURL": "{env:MOCK_URL}/v1", "apiKey": "dummy" },
      "models": { "m": {} },
    },
  },
}
""",
    ".qwen/settings.json": """\
{
  "$version": 4,
  "security": { "auth": { "selectedType": "openai" } },
  "general": { "enableAutoUpdate": false },
  "privacy": { "usageStatisticsEnabled": false },
  "memory": { "enableManagedAutoMemory": false }
}
""",
    ".kimi-code/config.toml": """\
telemetry = false # A comment, which install must keep.
""",
    ".hermes/config.yaml": """\
# A comment, which install must keep.
model:
  default: m
  provider: custom
  base_url: ${MOCK_URL}/v1
  api_key: dummy
  context_length: 200000
security:
  tirith_enabled: false
  allow_lazy_installs: false
""",
    ".cline/data/settings/global-settings.json": '{"telemetryOptOut": true, "autoUpdateEnabled": false}',
}
_DROID_NOTES = {"summary": "Run it", "riskLevel": "low", "riskLevelReason": "It is a test."}
# These clients take the model's address only from a file. The checks have a network of their own, so the port is free.
_API = {"baseUrl": f"{URL}/v1", "apiKey": "dummy"}
_PROVIDERS = {"providers": {"mock": {**_API, "api": "openai-completions", "models": [{"id": "m", "name": "m"}]}}}
_MODELS = {
    ".pi/agent/models.json": _PROVIDERS,
    ".codebuddy/models.json": {
        "models": [{"id": "m", "apiKey": "dummy", "url": f"{URL}/v1/chat/completions", "supportsToolCall": True}]
    },
    ".factory/settings.json": {"customModels": [{**_API, "model": "m", "provider": "generic-chat-completion-api"}]},
    ".openclaw/openclaw.json": {
        "models": _PROVIDERS,
        "agents": {"defaults": {"model": {"primary": "mock/m"}, "skipBootstrap": True}},
        "update": {"checkOnStart": False},
    },
}
SETTINGS |= {path: json.dumps(value, indent=2) for path, value in _MODELS.items()}


class Machine:
    """`mematrix` is not on the clients' PATH unless a check puts it there."""

    def __init__(self, scratch: Path, name: str):
        self.scratch = scratch
        self.folder = scratch / "runs" / name
        shutil.rmtree(self.folder, ignore_errors=True)
        self.home, self.project = self.folder / "home", self.folder / "shop"
        self.project.mkdir(parents=True)
        for path, text in SETTINGS.items():
            self.write(self.home / path, text)
        path = f"{scratch}/clients/node_modules/.bin:{os.environ['PATH']}"
        self.env = {"HOME": str(self.home), "PATH": path, "LANG": "C.UTF-8", **OFFLINE}
        self.env["OPENCLAW_WORKSPACE_DIR"] = str(self.project)
        (self.folder / "tmp").mkdir()
        self.env |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR"), str(self.folder / "tmp"))
        self.run("git", "init", "--quiet")

    def run(self, *command, stdin="", **env):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.project,
            env={**self.env, "PWD": str(self.project), **env},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, f"{command[0]} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        return done.stdout

    def write(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def mematrix(self, *args, **env):
        return self.run(self.scratch / "venv/bin/mematrix", *args, **env)

    def put_mematrix_on_path(self):
        self.env["PATH"] += f":{self.scratch}/venv/bin"

    def program(self, client):
        if client == "opencode2":
            return self.scratch / "opencode2/node_modules/.bin/opencode"
        if client in ("qwen", "kimi"):
            return self.scratch / "more/node_modules/.bin" / client
        if client in ("pi", "droid", "openclaw", "cline"):
            return self.scratch / client / "node_modules/.bin" / client
        if client == "codebuddy":
            return next(self.scratch.glob("codebuddy/lib/*/site-packages/*/bin/codebuddy-headless"))
        return self.scratch / "hermes/bin/hermes" if client == "hermes" else client.removesuffix("-code")

    def ask(self, client, call=None, *options, prompt="hi", resume=False, pause=0, may_be_silent=False):
        """Run one headless turn, in a new session or the last one, and return the requests that the model got."""
        if client == "cline" and not (self.home / ".cline/data/settings/providers.json").exists():
            self.run(
                self.program(client), "auth", "-p", "openai-compatible", "-b", f"{URL}/v1", "-k", "dummy", "-m", "m"
            )
        with MockModel(call, pause) as model:
            args, env = _session(client, URL, prompt, resume, self.home)
            self.output = self.run(self.program(client), *args, *options, **env)
        self.other_requests = model.other_requests
        (self.folder / f"{client}-requests.json").write_text(f"[{','.join(model.requests)}]")
        assert model.requests or may_be_silent, f"{client} asked the model nothing"
        return model.requests

    def memories(self, *query, **env):
        return json.loads(self.mematrix("recall", *query, "--json", **env))["memories"]


def shell(client, command):
    """A call of the client's shell tool, and the options that allow it."""
    bash = ToolCall("bash", {"command": command, "description": "Run it"})
    return {
        "claude-code": (ToolCall("Bash", {"command": command}), "--allowedTools", "Bash"),
        "codex": (ToolCall("exec_command", {"cmd": command}), "--sandbox", "workspace-write"),
        "gemini": (ToolCall("run_shell_command", {"command": command}), "--yolo"),
        "opencode": (bash,),
        "opencode2": (ToolCall("shell", {"command": command}),),
        "copilot": (bash, "--allow-all-paths"),  # `mematrix` is called by its path, which is outside the project
        "qwen": (ToolCall("run_shell_command", {"command": command, "is_background": False}), "--yolo"),
        "kimi": (ToolCall("Bash", {"command": command}),),
        "hermes": (ToolCall("terminal", {"command": command}),),
        "pi": (ToolCall("bash", {"command": command}),),
        "codebuddy": (ToolCall("Bash", {"command": command}), "--allowedTools", "Bash"),
        "droid": (ToolCall("Execute", {"command": command, **_DROID_NOTES}), "--auto", "high"),
        "openclaw": (ToolCall("exec", {"command": command}),),
        "cline": (ToolCall("run_commands", {"commands": [command]}),),
    }[client]


def _session(client, url, prompt, resume, home):
    again = ["--continue"] if resume else []
    match client:
        case "claude-code":
            return [*again, "-p", prompt], {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy"}
        case "codex":
            # The flag stands in for the user's approval of the hooks, which only the interactive screen asks for.
            options = ["-c", f'model_providers.mock.base_url="{url}/v1"', "--dangerously-bypass-hook-trust"]
            again = ["resume", "--last"] if resume else []
            if resume == "fork":
                again = ["fork", next(home.glob(".codex/sessions/*/*/*/rollout-*")).stem[-36:]]
            return ["exec", *again, *options, prompt], {}
        case "gemini":
            env = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_TRUST_WORKSPACE": "true"}
            return [*(["--resume", "latest"] if resume else []), "-p", prompt], env
        case "opencode":
            return ["run", *again, prompt], {"MOCK_URL": url}
        case "opencode2":
            return ["run", "--standalone", *again, prompt], {"MOCK_URL": url}
        case "copilot":
            env = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_MODEL": "m"}
            return [*again, "-p", prompt, "--allow-all-tools"], env
        case "qwen":
            env = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "m"}
            return [*again, "-p", prompt], env
        case "kimi":
            model = {"NAME": "m", "API_KEY": "dummy", "BASE_URL": f"{url}/v1", "PROVIDER_TYPE": "openai"}
            return [*again, "-p", prompt], {f"KIMI_MODEL_{name}": value for name, value in model.items()}
        case "pi":
            return ["--model", "mock/m", *again, "-p", prompt], {}
        case "codebuddy":
            return ["--model", "m", *again, "-p", prompt], {"CODEBUDDY_API_KEY": "dummy"}
        case "droid":
            return ["exec", "-m", "custom:m", prompt], {}
        case "openclaw":
            return ["agent", "--local", "--agent", "main", "-m", prompt], {}
        case "cline":
            return ["--act", "--auto-approve", "true", f"{prompt} "], {}
        case "hermes":
            return ["chat", *again, "-Q", "-q", prompt], {"MOCK_URL": url}
