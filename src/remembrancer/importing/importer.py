"""`import`: loads a file, folder, zip or repository as one run."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from remembrancer.context import Context, Progress, no_progress
from remembrancer.errors import TooLarge
from remembrancer.importing import files, limits
from remembrancer.importing.files import File
from remembrancer.importing.formats import git
from remembrancer.importing.reader import CountingJob, Reader
from remembrancer.importing.report import Report


@dataclass(frozen=True, kw_only=True)
class Options:
    # For what does not name its own.
    namespace: str | None = None
    project: str = ""
    dry_run: bool = False
    # Read a repository's notes, not its commits.
    notes: bool = False
    # Each line of a text file is a memory of its own.
    each_line: bool = False
    include_erased: bool = False


def import_path(ctx: Context, path: str | Path, options: Options, progress: Progress = no_progress) -> Report:
    """For the store's owner, on its machine: an archive of all users goes back to those users."""
    job = CountingJob(ctx, Report(options.dry_run), options.namespace, options.project)
    job.include_erased = options.include_erased
    root = files.resolve(path)
    reader = Reader(job, progress, all_users=True, each_line=options.each_line)
    if not root.is_dir():
        reader.read_file(files.on_disk(root))
    elif git.recognises(root) and not options.notes:
        job.report.found(git.NAME)
        job.report.notice("These are the repository's commit messages. To import its files as notes, add --notes.")
        git.read(job, root, progress)
    else:
        reader.read_folder(root)
    job.finish()
    job.report.sum_up()
    return job.report


def import_upload(
    ctx: Context,
    file: IO[bytes],
    name: str,
    *,
    namespace: str | None = None,
    dry_run: bool = False,
    each_line: bool = False,
    include_erased: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Touches only the caller's own user and namespaces, whatever the file says, and reads no other file."""
    job = CountingJob(ctx, Report(dry_run), namespace)
    job.include_erased = include_erased
    if (size := file.seek(0, os.SEEK_END)) > limits.UPLOAD_BYTES:
        raise TooLarge(f"The file is over {limits.UPLOAD_BYTES:,} bytes. Import it on the command line.")

    def from_start() -> nullcontext[IO[bytes]]:
        file.seek(0)
        return nullcontext(file)

    path = PurePosixPath(name.replace("\\", "/").rpartition("/")[2][-200:] or "upload")
    Reader(job, progress, all_users=False, each_line=each_line).read_file(File(path, size, from_start))
    job.finish()
    job.report.sum_up()
    return job.report
