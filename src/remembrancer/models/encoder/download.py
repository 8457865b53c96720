"""The child process that puts one hub model into the cache. On failure it prints the cause on stdout."""

import os
import shutil
import sys
from pathlib import Path

from filelock import FileLock
from huggingface_hub import hf_hub_download, list_repo_files

from remembrancer.models.encoder import files, modernbert


def install(name: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Processes that start together share one download. The system frees the lock if its holder dies.
    with FileLock(f"{folder}.lock"):
        if folder.is_dir():
            return
        work = Path(f"{folder}.partial")
        shutil.rmtree(work, ignore_errors=True)
        try:
            ready = _prepare(name, work)
            _flush(ready)
            ready.rename(folder)
        finally:
            shutil.rmtree(work, ignore_errors=True)


def _prepare(name: str, work: Path) -> Path:
    print(f"Downloading the embedding model {name}. This happens once.", file=sys.stderr)
    repository, _, revision = name.partition("@")
    source = work / "hub"
    is_default = name == files.DEFAULT_MODEL
    for file in modernbert.SOURCE_FILES if is_default else _export_files(repository, revision or None):
        hf_hub_download(repository, file, revision=revision or None, local_dir=source)
    if not is_default:
        return source
    modernbert.build(source, work / "built")
    return work / "built"


def _export_files(repository: str, revision: str | None) -> list[str]:
    offered = set(list_repo_files(repository, revision=revision))
    if files.EXPORT_TOKENIZER not in offered or offered.isdisjoint(files.EXPORT_GRAPHS):
        raise FileNotFoundError(f"it has no ONNX export ({files.EXPORT_GRAPHS[0]} and {files.EXPORT_TOKENIZER})")
    return [file for file in files.EXPORT_FILES if file in offered]


def _flush(folder: Path) -> None:
    """Otherwise a power cut could leave the final name on half-written files."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


if __name__ == "__main__":
    try:
        install(sys.argv[1], Path(sys.argv[2]))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        print(" ".join(str(error).split()) or type(error).__name__)
        sys.exit(1)
