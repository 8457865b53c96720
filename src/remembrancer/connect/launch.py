"""The commands that a client is told to run, and a trial of them."""

import re
import shlex
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from remembrancer.errors import SettingsError

_START_SECONDS = 60
_BARE = re.compile(r"[\w/:.][\w/:.-]*|-[\w=-]+")
_QUOTE = re.compile("['‘’‚‛]")


@dataclass(frozen=True)
class Launch:
    # Both are spelled out, because clients start servers with an environment of their own.
    home: Path
    cache: Path
    tools: str = "companion"
    namespace: str | None = None
    client: str = ""
    # Of a server on another machine.
    url: str | None = None

    @property
    def server(self) -> list[str]:
        tools = [] if self.tools == "companion" else ["--tools", self.tools]
        remote = [f"--client={self.client}", f"--url={self.url}"] if self.url else []
        return [*_program(), "mcp", *tools, *remote, *self._namespace_option]

    @property
    def environment(self) -> dict[str, str]:
        return {"REMEMBRANCER_HOME": str(self.home), "REMEMBRANCER_CACHE": str(self.cache)}

    @property
    def hook(self) -> list[str]:
        program, *options = _program()
        folders = ["--home", self.home.as_posix(), "--cache", self.cache.as_posix()]
        choices = [f"--client={self.client}", *([f"--url={self.url}"] if self.url else []), *self._namespace_option]
        return [Path(program).as_posix(), *options, "hook", *folders, *choices]

    @property
    def _namespace_option(self) -> list[str]:
        return [f"--namespace={self.namespace}"] if self.namespace else []

    def check(self) -> None:
        """Start the server as a client would, and ask for its tools."""
        import anyio
        import mcp

        async def list_tools() -> None:
            command, *arguments = self.server
            parameters = mcp.StdioServerParameters(command=command, args=arguments, env=self.environment)
            with anyio.fail_after(_START_SECONDS):
                async with mcp.Client(parameters) as client:
                    await client.list_tools()

        try:
            anyio.run(list_tools)
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            raise SettingsError(
                f"The server did not start ({str(error) or type(error).__name__}), so nothing was changed. "
                f"Run `{shlex.join(self.server)}` to see why."
            ) from None


def shell_line(words: list[str], platform: str) -> str:
    """On Windows, Codex, Cursor and Gemini CLI give the line to PowerShell, where a quoted path runs only after &."""
    if platform != "win32":
        return shlex.join(words)
    # Bare where it can be, since Codex falls back on cmd.exe. PowerShell takes curly quotes for straight ones.
    quoted = [word if _BARE.fullmatch(word) else "'" + _QUOTE.sub(r"\g<0>\g<0>", word) + "'" for word in words]
    return ("" if quoted[0] == words[0] else "& ") + " ".join(quoted)


def _program() -> list[str]:
    script = Path(sysconfig.get_path("scripts"), "remembrancer.exe" if sys.platform == "win32" else "remembrancer")
    # -P keeps a project's own files from being imported in place of ours.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "remembrancer"]
