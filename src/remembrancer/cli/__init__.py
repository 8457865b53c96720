"""The command line. People wait for its imports, so each path through it loads only what it needs."""

import gc
import io
import os
import sys

from remembrancer.version import __version__

VERSION_LINE = f"remembrancer {__version__}"
# Importing makes many objects and no garbage, and at Python's usual threshold they are walked again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    # Our matrices are small. NumPy's own threads would slow the start, and then take cores from the model's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")

    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(VERSION_LINE)
    elif arguments[:1] == ["hook"]:
        from remembrancer.hooks import command

        command.run(arguments[1:])
    else:
        _run(arguments)


def _run(arguments: list[str]) -> None:
    from remembrancer.cli.handing_over import hand_over
    from remembrancer.errors import RemembrancerError

    try:
        hand_over(arguments)
        from remembrancer.cli.app import app_for

        # On Windows, Typer would otherwise expand `$NAME`, `%NAME%`, `~` and `*` in a memory's text.
        app_for(*arguments[:1])(prog_name="remembrancer", windows_expand_args=False)
    except RemembrancerError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        # Python would walk every object once more on its way out.
        gc.freeze()
