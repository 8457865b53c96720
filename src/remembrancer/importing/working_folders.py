"""The project that a coding session's working folder stands for."""

from pathlib import Path, PurePath, PureWindowsPath

from remembrancer.importing.job import Job
from remembrancer.memory import projects
from remembrancer.memory.repositories import Place
from remembrancer.text.clean import clean_text


def project_of(job: Job, folder: str | None, named_in: PurePath | None) -> str:
    """What an upload or a zip names is not looked up on this machine's disk."""
    if not folder:
        return ""
    folder = clean_text(folder)
    if isinstance(named_in, Path):
        return projects.project_of(job.ctx, Path(folder), dry_run=job.dry_run)
    # A Windows path takes either kind of slash.
    folder = folder.partition("/.claude/")[0].partition("\\.claude\\")[0]
    is_project = PureWindowsPath(folder).name and Path(folder) != Path.home()
    return projects.project_at(job.ctx, Place(folder, exists=False)) if is_project else ""
