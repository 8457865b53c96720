"""The commands that a client is told to run, and a trial of them."""

import shlex
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from remembrancer.errors import SettingsError

_START_SECONDS = 60


@dataclass(frozen=True)
class Launch:
    # Both are spelled out, because clients start servers with an environment of their own.
    home: Path
    cache: Path
    tools: str = "companion"
    namespace: str | None = None

    @property
    def server(self) -> list[str]:
        tools = [] if self.tools == "companion" else ["--tools", self.tools]
        return [*_program(), "mcp", *tools, *self._namespace_option]

    @property
    def environment(self) -> dict[str, str]:
        return {"REMEMBRANCER_HOME": str(self.home), "REMEMBRANCER_CACHE": str(self.cache)}

    @property
    def hook(self) -> str:
        """A line for a shell. On Windows that is Git Bash, which wants forward slashes."""
        program, *options = _program()
        folders = ["--home", self.home.as_posix(), "--cache", self.cache.as_posix()]
        return shlex.join([Path(program).as_posix(), *options, "hook", *folders, *self._namespace_option])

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


def _program() -> list[str]:
    script = Path(sysconfig.get_path("scripts"), "remembrancer.exe" if sys.platform == "win32" else "remembrancer")
    # -P keeps a project's own files from being imported in place of ours.
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "remembrancer"]
