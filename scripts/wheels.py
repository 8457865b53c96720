"""Check that installing needs no compiler on any platform that the README names. It needs `uv` and `pip` on PATH.

pip cannot evaluate another platform's markers, so uv chooses the versions that an install there would take. pip then
looks for a wheel of each. Arguments choose platforms by name.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


@dataclass(frozen=True)
class Platform:
    triple: str
    # pip derives a Mac's older tags by itself, but not Linux's.
    tags: tuple[str, ...]
    pythons: tuple[str, ...] = PYTHONS
    macos: str = "13.0"
    has_postgres: bool = True


def linux(machine: str) -> Platform:
    tags = (f"manylinux_2_{glibc}_{machine}" for glibc in range(17, 29))
    return Platform(f"{machine}-manylinux_2_28", (*tags, f"manylinux2014_{machine}"))


PLATFORMS = {
    "linux-x86": linux("x86_64"),
    "linux-arm": linux("aarch64"),
    "macos-13-intel": Platform("x86_64-apple-darwin", ("macosx_13_0_x86_64",), PYTHONS[:3]),
    "macos-13-arm": Platform("aarch64-apple-darwin", ("macosx_13_0_arm64",), PYTHONS[:3]),
    "macos-14-arm": Platform("aarch64-apple-darwin", ("macosx_14_0_arm64",), macos="14.0"),
    "windows-x86": Platform("x86_64-pc-windows-msvc", ("win_amd64",)),
    "windows-arm": Platform("aarch64-pc-windows-msvc", ("win_arm64",), PYTHONS[1:], has_postgres=False),
}


def run(*command: str, **variables: str) -> str:
    return subprocess.run(
        command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True, check=True
    ).stdout


def check(platform: Platform, python: str) -> None:
    versions = run(
        *("uv", "pip", "compile", "pyproject.toml", "--no-header", "--no-annotate"),
        *("--python-platform", platform.triple, "--python-version", python),
        *("--extra", "documents", "--extra", "other-models"),
        *(["--extra", "postgres"] if platform.has_postgres else []),
        MACOSX_DEPLOYMENT_TARGET=platform.macos,
    )
    run(
        *("pip", "install", "--dry-run", "--ignore-installed", "--no-deps", "--only-binary", ":all:"),
        # Older pips want a target even for a dry run, and compare Requires-Python with their own. uv has checked that.
        *("--target", "unused", "--ignore-requires-python"),
        *("--python-version", python, *(f"--platform={tag}" for tag in platform.tags)),
        *versions.split(),
    )


def main(names: list[str]) -> int:
    failures = 0
    for name in names or PLATFORMS:
        for python in PLATFORMS[name].pythons:
            try:
                check(PLATFORMS[name], python)
                print(f"{name}, Python {python}: every dependency has a wheel", flush=True)
            except subprocess.CalledProcessError as error:
                failures += 1
                print(f"{name}, Python {python}: FAILED\n{error.stderr[-600:]}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
