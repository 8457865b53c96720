"""The command line. Each command imports the engine only when it runs, so help is instant."""

import io
import os
import sys


def main() -> None:
    # Our matrices are small. NumPy's own threads would slow the start, and then take cores from the model's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")

    if sys.argv[1:2] == ["hook"]:
        from remembrancer.hooks import command

        command.run(sys.argv[2:])

    from remembrancer.cli.app import app
    from remembrancer.errors import RemembrancerError

    try:
        # On Windows, Typer would otherwise expand `$NAME`, `%NAME%`, `~` and `*` in a memory's text.
        app(prog_name="remembrancer", windows_expand_args=False)
    except RemembrancerError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
