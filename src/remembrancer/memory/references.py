"""Where a commit or an imported document can be looked up."""

from remembrancer.records.items import Memory, Searchable

_HASH_CHARACTERS = 12
_LABEL_CHARACTERS = 200


def whereabouts(item: Searchable) -> dict[str, str]:
    """Its `path`, or its `commit` and `author`. Empty for anything else."""
    metadata = item.metadata if isinstance(item, Memory) else {}
    given = {name: value for name in ("path", "commit", "author") if isinstance(value := metadata.get(name), str)}
    if "commit" in given:
        found = {"commit": given["commit"][:_HASH_CHARACTERS], "author": given.get("author", "")[:_LABEL_CHARACTERS]}
    else:
        found = {"path": given.get("path", "")[-_LABEL_CHARACTERS:]}
    return {name: value for name, value in found.items() if value}
