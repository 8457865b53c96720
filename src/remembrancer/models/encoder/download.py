"""The child process that puts one hub model into the cache. On failure it prints the cause on stdout."""

import hashlib
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from remembrancer.models.encoder import files, hub, modernbert


@dataclass(frozen=True)
class Expected:
    size: int
    digest: str
    # The hub names small files as Git does, and large ones by their SHA-256.
    by_git: bool = False

    def matches(self, path: Path) -> bool:
        start = hashlib.new("sha1" if len(self.digest) == 40 else "sha256", b"blob %d\0" % self.size * self.by_git)
        with path.open("rb") as file:
            return hashlib.file_digest(file, lambda: start).hexdigest() == self.digest


# Kept here, so that the pinned revision means the same whichever mirror serves it.
DEFAULT_FILES = {
    "config.json": Expected(1216, "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc"),
    "tokenizer.json": Expected(25301672, "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f"),
    "model.safetensors": Expected(194889568, "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be"),
}


def install(name: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Processes that start together share one download. The system frees the lock if its holder dies.
    with FileLock(f"{folder}.lock"):
        if folder.is_dir():
            return
        # It outlasts a failure, so that the next attempt goes on from there.
        work = Path(f"{folder}.partial")
        ready = _prepare(name, work)
        _flush(ready)
        ready.rename(folder)
        shutil.rmtree(work, ignore_errors=True)


def _prepare(name: str, work: Path) -> Path:
    print(f"Downloading the embedding model {name}. This happens once.", file=sys.stderr)
    repository, _, revision = name.partition("@")
    source, built = work / "hub", work / "built"
    is_default = name == files.DEFAULT_MODEL
    # The default model is public, so a mirror has no need of the person's token.
    headers = {} if is_default else _own_headers()
    for file, expected in (DEFAULT_FILES if is_default else _export_files(repository, revision or None)).items():
        _download(hub.url(repository, revision or "main", file), headers, source / file, expected)
    if not is_default:
        return source
    shutil.rmtree(built, ignore_errors=True)
    modernbert.build(source, built)
    return built


def _download(url: str, headers: dict[str, str], path: Path, expected: Expected) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    held = path.stat().st_size if path.exists() else 0
    if held < expected.size or not held:
        hub.complete(path, url, headers, expected.size)
    if expected.matches(path):
        return
    path.unlink()
    if not held:
        raise ValueError(f"{path.name} arrived with the wrong digest, so it was damaged or changed on the way")
    # What an earlier attempt left may have been the damaged part.
    _download(url, headers, path, expected)


def _own_headers() -> dict[str, str]:
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    return build_hf_headers()


def _export_files(repository: str, revision: str | None) -> dict[str, Expected]:
    from huggingface_hub import RepoFile, list_repo_tree

    offered = {
        each.path: Expected(each.size, each.lfs.sha256) if each.lfs else Expected(each.size, each.blob_id, by_git=True)
        for each in list_repo_tree(repository, revision=revision, recursive=True)
        if isinstance(each, RepoFile)
    }
    if files.EXPORT_TOKENIZER not in offered or offered.keys().isdisjoint(files.EXPORT_GRAPHS):
        raise FileNotFoundError(f"it has no ONNX export ({files.EXPORT_GRAPHS[0]} and {files.EXPORT_TOKENIZER})")
    return {file: offered[file] for file in files.EXPORT_FILES if file in offered}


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
