"""The clients that `connect` knows, and where each keeps its settings."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    # Exists once the client has been run.
    folder: Path
    file: Path
    servers_key: str = "mcpServers"
    # Whether an entry says `"type": "stdio"`.
    typed: bool = False
    hooks_file: Path | None = None
    # What the person must do before the hooks run.
    hooks_advice: str = ""

    @property
    def is_installed(self) -> bool:
        return self.folder.is_dir() or self.file.is_file()


def known_clients(platform: str = sys.platform, environment: Mapping[str, str] = os.environ) -> list[Client]:
    def folder(variable: str, default: Path) -> Path:
        return Path(environment.get(variable) or default).expanduser()

    home = folder("USERPROFILE" if platform == "win32" else "HOME", Path("~"))
    apps = {
        "win32": folder("APPDATA", home / "AppData/Roaming"),
        "darwin": home / "Library/Application Support",
    }.get(platform, folder("XDG_CONFIG_HOME", home / ".config"))
    desktop = apps / "Claude"
    if platform == "win32":
        # The packaged app sees a private copy of the roaming folder.
        packages = folder("LOCALAPPDATA", home / "AppData/Local") / "Packages"
        desktop = next(packages.glob("Claude_*/LocalCache/Roaming/Claude"), desktop)
    claude = folder("CLAUDE_CONFIG_DIR", home / ".claude")
    claude_state = folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"
    codex = folder("CODEX_HOME", home / ".codex")
    gemini = folder("GEMINI_CLI_HOME", home) / ".gemini"
    return [
        Client("claude-code", "Claude Code", claude, claude_state, typed=True, hooks_file=claude / "settings.json"),
        Client("claude-desktop", "Claude Desktop", desktop, desktop / "claude_desktop_config.json"),
        Client("cursor", "Cursor", home / ".cursor", home / ".cursor/mcp.json", hooks_file=home / ".cursor/hooks.json"),
        Client("vscode", "VS Code", apps / "Code/User", apps / "Code/User/mcp.json", "servers", typed=True),
        Client(
            "codex",
            "Codex",
            codex,
            codex / "config.toml",
            "mcp_servers",
            hooks_file=codex / "hooks.json",
            hooks_advice="Codex runs new hooks only once you have trusted them: type /hooks there.",
        ),
        Client("gemini", "Gemini CLI", gemini, gemini / "settings.json", hooks_file=gemini / "settings.json"),
    ]
