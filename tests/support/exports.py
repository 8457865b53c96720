"""Files as other products export them, and ways to import them and to look at the result."""

import io
import json
import zipfile
from datetime import datetime

from remembrancer.exporting import archive
from remembrancer.importing import importer
from remembrancer.records.items import Memory, Message
from remembrancer.storage.queries.transfer_queries import in_saved_order

# Put together here, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3zA5"


def write(path, content):
    """Bytes and text as they are, and anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, bytes | str):
        content = json.dumps(content, ensure_ascii=False, indent=2)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def json_lines(records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records)


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in members.items():
            bundle.writestr(name, content if isinstance(content, bytes | str) else json.dumps(content))
    return data.getvalue()


def bring(ctx, path, **options):
    return importer.import_path(ctx, path, importer.Options(**options))


def upload(ctx, data, name="upload", **options):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return importer.import_upload(ctx, io.BytesIO(data), name, **options)


def exported(ctx, **options):
    stream = io.BytesIO()
    archive.write(ctx, stream, **options)
    return stream.getvalue()


def stored(ctx, record_type=Memory):
    with ctx.read() as tx:
        return list(in_saved_order(tx, record_type))


def texts(ctx, status="active"):
    return sorted(memory.content for memory in stored(ctx) if memory.status == status)


def said(ctx):
    return [(each.role, each.content, each.created_at.date().isoformat()) for each in stored(ctx, Message)]


def chatgpt_node(parent, role, text, day=None, **message):
    content = text if isinstance(text, dict) else {"content_type": "text", "parts": [text]}
    seconds = datetime.fromisoformat(f"{day}T12:00:00.25Z").timestamp() if day else None
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "create_time": seconds, "content": content} | message,
    }


def chatgpt_chat(its_id, *turns):
    """Turns are (text, day), and the person and the assistant take them in turn."""
    mapping = {"0": {"parent": None, "message": None}}
    for number, (text, day) in enumerate(turns, start=1):
        mapping[str(number)] = chatgpt_node(str(number - 1), "user" if number % 2 else "assistant", text, day)
    return {"id": its_id, "title": "A chat", "current_node": str(len(turns)), "mapping": mapping}
