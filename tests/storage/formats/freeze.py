"""Keep a store of the current format, once, for later releases to open: `python -m tests.storage.formats.freeze`."""

import gzip
import subprocess
import tempfile
from pathlib import Path

from remembrancer.models.encoder.files import EARLIER_DEFAULTS
from remembrancer.storage.migrations import FORMAT_VERSION
from remembrancer.upkeep import health
from tests.support.exports import exported
from tests.support.filling import fill
from tests.support.home import Home
from tests.support.postgres import Cluster


def freeze(folder: Path, scratch: Path) -> None:
    cluster = Cluster().create()
    try:
        for name, url in (("sqlite", None), ("postgres", cluster.url())):
            home = Home(scratch / name, url)
            with home.cleanup:
                ctx = home.context()
                fill(ctx)
                health.reindex(ctx)
                with ctx.write() as tx:
                    # Under a released model's name, the vectors are made again by whichever model is the default.
                    tx.connection.execute("UPDATE users SET embedding_model = ?", [EARLIER_DEFAULTS[0]])
                (folder / f"{name}.jsonl.gz").write_bytes(gzip.compress(exported(ctx)))
            if url:
                store = subprocess.check_output([cluster.programs / "pg_dump", "--no-owner", url])
            else:
                store = (home.path / "remembrancer.db").read_bytes()
            (folder / f"{name}.store.gz").write_bytes(gzip.compress(store))
    finally:
        cluster.remove()


if __name__ == "__main__":
    target = Path(__file__).with_name(str(FORMAT_VERSION))
    target.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        freeze(target, Path(temporary))
