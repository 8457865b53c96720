"""What a running server does for commands, over the local channel."""

from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from remembrancer.channel.listening import listening
from remembrancer.coding.answering import answer_in_server
from remembrancer.context import Context


def answering_commands(home: Path, ctx: Context | None) -> AbstractContextManager[None]:
    """`ctx` is the owner's, or None in a server that only relays to another machine."""
    return listening(home, {"hook": partial(answer_in_server, ctx)})
