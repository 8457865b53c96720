"""Node.js with the official TypeScript MCP client and the conformance suite."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

from tests.support.programs import TEST_CACHE, installed

SOURCES = Path(__file__).parents[1] / "typescript"
PROJECT = TEST_CACHE / "typescript"


def run_node(script, *arguments, environment=None, **options):
    """Run a script, named from the installed project's folder."""
    programs = installed("node", "nodejs=24")
    path = os.pathsep.join([str(programs), str(programs.parents[1]), os.environ["PATH"]])
    environment = (environment or os.environ) | {"PATH": path, "npm_config_update_notifier": "false"}
    _install(shutil.which("npm", path=path), environment)
    command = [shutil.which("node", path=path), script, *arguments]
    return subprocess.run(command, cwd=PROJECT, env=environment, capture_output=True, encoding="utf-8", **options)


def typescript_client(calls, environment=None, **target):
    done = run_node("client.mjs", environment=environment, input=json.dumps({"calls": calls, **target}))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def _install(npm, environment):
    with FileLock(TEST_CACHE / "typescript.lock"):
        shutil.copytree(SOURCES, PROJECT, dirs_exist_ok=True, copy_function=_copy_if_changed)
        done, wanted = PROJECT / ".installed", (SOURCES / "package.json").read_text()
        if not done.exists() or done.read_text() != wanted:
            options = ["--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run([npm, "install", *options], cwd=PROJECT, env=environment, check=True)
            done.write_text(wanted)


def _copy_if_changed(source, target):
    # Another test may be running it.
    if not Path(target).exists() or Path(target).read_bytes() != Path(source).read_bytes():
        shutil.copyfile(source, target)
