"""Real programs for tests, installed once from conda-forge into the user's cache folder."""

import asyncio
import socket

import platformdirs
from filelock import FileLock

TEST_CACHE = platformdirs.user_cache_path("remembrancer-tests", appauthor=False)


def installed(name, *specs):
    """The folder that holds these packages' programs."""
    prefix = TEST_CACHE / name
    done, wanted = prefix / ".installed", " ".join(specs)
    TEST_CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(TEST_CACHE / f"{name}.lock"):
        if not done.exists() or done.read_text() != wanted:
            asyncio.run(_install(prefix, specs))
            done.write_text(wanted)
    return prefix / "bin" if (prefix / "bin").is_dir() else prefix / "Library" / "bin"


async def _install(prefix, specs):
    import rattler

    packages = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, prefix, show_progress=False)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
