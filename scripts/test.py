"""Install everything that the tests need into `.venv`, and run them. Arguments go to pytest."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def run(*arguments: str) -> None:
    if status := subprocess.call([PYTHON, "-m", *arguments], cwd=ROOT):
        sys.exit(status)


# The tests start hundreds of processes, and each would compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
if not PYTHON.exists():
    venv.create(ROOT / ".venv", with_pip=True)
run("pip", "install", "--quiet", "--constraint", "constraints.txt", "--editable", ".[dev]")
run("pytest", "--numprocesses", "auto", "--maxprocesses", "4", "--dist", "worksteal", "--quiet", *sys.argv[1:])
