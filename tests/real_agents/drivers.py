"""Each real agent: its tools, and how it is pointed at the scripted model and started."""

import json
from pathlib import Path

from tests.real_agents.model import Use
from tests.support.git import write

PACKAGES = Path(__file__).parents[2] / ".agents" / "node_modules"


def installed(pattern):
    """By its full path, so that no agent of this machine's own is ever run."""
    found = sorted(PACKAGES.glob(pattern), key=lambda path: len(str(path)))
    assert found, f"{pattern} is not in {PACKAGES}: run `make test-agents`"
    return str(found[0])


class Driver:
    ends_turn = True  # a hook can end its turn
    shows_limit = True  # a plain 429 shows in its log or its hooks

    def __init__(self, root, home, url):
        self.root, self.home, self.url = root, home, url

    def path(self, name):
        return str(self.root / name)


class ClaudeCode(Driver):
    agent = "claude-code"

    def shell(self, command):
        return Use("Bash", {"command": command})

    def read(self, name):
        return Use("Read", {"file_path": self.path(name)})

    def edit(self, name, old, new):
        return Use("Edit", {"file_path": self.path(name), "old_string": old, "new_string": new})

    def prepare(self):
        off = ("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")
        model = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": "none", "CLAUDE_CODE_MAX_RETRIES": "1"}
        return {**model, **dict.fromkeys(off, "1")}

    def command(self, prompt):
        return [installed("@anthropic-ai/claude-code-*/claude"), "-p", prompt, "--allowedTools", "Bash,Read,Edit"]


class CodexClassic(Driver):
    """With a model that calls tools itself."""

    agent, ends_turn, shows_limit, model = "codex", False, False, 'model = "gpt-5.5"'

    def use(self, tool, arguments):
        return Use(tool, arguments)

    def shell(self, command):
        return self.use("exec_command", {"cmd": command, "login": False})

    def read(self, name):
        return self.shell(f"cat {name}")

    def edit(self, name, old, new):
        return self.use("apply_patch", f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch")

    def prepare(self):
        # Its sandbox needs namespaces, and the script is all that it will run.
        config = f"""{self.model}
            model_provider = "scripted"
            approval_policy = "never"
            sandbox_mode = "danger-full-access"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features = {{ plugins = false, daemon_updates = false }}
            model_providers.scripted = {{ name = "scripted", base_url = "{self.url}/v1", wire_api = "responses" }}
            projects.{json.dumps(str(self.root))}.trust_level = "trusted"
        """
        write(self.home, {".codex/config.toml": config})
        return {}

    def command(self, prompt):
        # Only its interactive screen can approve a hook, and ours is the only one here.
        return [installed(".bin/codex"), "exec", "--dangerously-bypass-hook-trust", prompt]


class Codex(CodexClassic):
    """With its default model, which calls tools from a script."""

    model = ""

    def use(self, tool, arguments):
        return Use("exec", f"const result = await tools.{tool}({json.dumps(arguments)});\ntext(result);")


class GeminiCli(Driver):
    agent, shows_limit = "gemini-cli", False

    def shell(self, command):
        return Use("run_shell_command", {"command": command})

    def read(self, name):
        return Use("read_file", {"file_path": name})

    def edit(self, name, old, new):
        return Use("replace", {"file_path": name, "old_string": old, "new_string": new, "instruction": "Try this"})

    def prepare(self):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "telemetry": {"enabled": False},
        }
        files = {"settings.json": settings, "trustedFolders.json": {str(self.root.parent): "TRUST_FOLDER"}}
        write(self.home / ".gemini", {name: json.dumps(value) for name, value in files.items()})
        return {"GOOGLE_GEMINI_BASE_URL": self.url, "GEMINI_API_KEY": "none"}

    def command(self, prompt):
        return [installed(".bin/gemini"), "--model", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", prompt]


class CopilotCli(Driver):
    agent = "copilot-cli"

    def shell(self, command):
        return Use("bash", {"command": command, "description": "Run it"})

    def read(self, name):
        return Use("view", {"path": self.path(name)})

    def edit(self, name, old, new):
        return Use("edit", {"path": self.path(name), "old_str": old, "new_str": new})

    def prepare(self):
        write(self.home, {".copilot/config.json": json.dumps({"trustedFolders": [str(self.root.parent)]})})
        settings = {"OFFLINE": "true", "AUTO_UPDATE": "false", "MODEL": "scripted"}
        return {f"COPILOT_{name}": value for name, value in {**settings, "PROVIDER_BASE_URL": self.url}.items()}

    def command(self, prompt):
        return [installed(".bin/copilot"), "--allow-all-tools", "-p", prompt]


class OpenCode(Driver):
    agent, program = "opencode", "opencode-*-*/bin/opencode"

    def shell(self, command):
        return Use("bash", {"command": command, "description": "Run it"})

    def read(self, name):
        return Use("read", {"filePath": self.path(name)})

    def edit(self, name, old, new):
        return Use("edit", {"filePath": self.path(name), "oldString": old, "newString": new})

    def prepare(self):
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": self.url}, "models": {"scripted": {}}}
        config = {"model": "local/scripted", "enabled_providers": ["local"], "provider": {"local": provider}}
        write(self.home, {f".config/{self.agent}/{self.agent}.json": json.dumps(config)})
        off = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH", "SHARE")
        return {"npm_config_offline": "true", **{f"{self.agent.upper()}_DISABLE_{name}": "1" for name in off}}

    def command(self, prompt):
        return [installed(self.program), "run", prompt]


class Kilo(OpenCode):
    agent, program = "kilo", "@kilocode/cli-*/bin/kilo"

    def prepare(self):
        return {**super().prepare(), "KILO_TELEMETRY_LEVEL": "off"}

    def command(self, prompt):
        return [installed(self.program), "run", "--auto", prompt]


class Pi(Driver):
    agent = "pi"

    def shell(self, command):
        return Use("bash", {"command": command})

    def read(self, name):
        return Use("read", {"path": name})

    def edit(self, name, old, new):
        return Use("edit", {"path": name, "edits": [{"oldText": old, "newText": new}]})

    def prepare(self):
        model = {"id": "scripted", "cost": {"input": 100, "output": 200, "cacheRead": 0, "cacheWrite": 0}}
        provider = {"baseUrl": self.url, "api": "openai-completions", "apiKey": "none", "models": [model]}
        files = {"models.json": {"providers": {"local": provider}}, "trust.json": {str(self.root.parent): True}}
        write(self.home / ".pi/agent", {name: json.dumps(value) for name, value in files.items()})
        return {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def command(self, prompt):
        return [installed(".bin/pi"), "--model", "local/scripted", "-p", prompt]


class QwenCode(Driver):
    agent, ends_turn = "qwen-code", False

    def shell(self, command):
        return Use("run_shell_command", {"command": command})

    def read(self, name):
        return Use("read_file", {"file_path": self.path(name)})

    def edit(self, name, old, new):
        return Use("edit", {"file_path": self.path(name), "old_string": old, "new_string": new})

    def prepare(self):
        settings = {
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "memory": {"enableManagedAutoMemory": False},  # it would take turns of the script
        }
        write(self.home, {".qwen/settings.json": json.dumps(settings)})
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "none", "OPENAI_MODEL": "scripted"}

    def command(self, prompt):
        return [installed(".bin/qwen"), "--auth-type", "openai", "--approval-mode", "yolo", "-p", prompt]


DRIVERS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "codex-classic": CodexClassic,
    "gemini-cli": GeminiCli,
    "copilot-cli": CopilotCli,
    "opencode": OpenCode,
    "kilo": Kilo,
    "pi": Pi,
    "qwen-code": QwenCode,
}
