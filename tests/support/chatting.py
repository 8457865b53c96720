"""One user of a gateway, with the vendors' own clients."""

import time
import uuid

import anthropic
import openai

from remembrancer.memory import saving
from remembrancer.memory.conversations import message_log
from remembrancer.memory.drafts import Draft
from remembrancer.records.caller import Caller
from remembrancer.records.filters import Filter
from tests.support.upstream import PATHS


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def request_body(protocol, messages, **fields):
    messages = [user(messages)] if isinstance(messages, str) else messages
    if protocol == "responses":
        return {"model": "smol", "input": messages, "max_output_tokens": 16, **fields}
    return {"model": "smol", "messages": messages, "max_tokens": 8, **fields}


class Person:
    def __init__(self, served, name=None, **key_options):
        self.name = name or uuid.uuid4().hex
        self.served = served
        self.ctx = served.ctx.acting_as(Caller(self.name))
        self.key = served.key(self.name, **key_options)
        self.http = served.http(self.key)
        options = {"api_key": self.key, "max_retries": 0, "http_client": served.http()}
        self.openai = openai.OpenAI(base_url=f"{served.url}/v1", **options)
        self.anthropic = anthropic.Anthropic(base_url=served.url, **options)

    def remember(self, content, **details):
        return saving.save(self.ctx, Draft(content=content, **details)).memory

    def post(self, protocol, messages, headers=None, **fields):
        return self.http.post(PATHS[protocol], json=request_body(protocol, messages, **fields), headers=headers)

    def create(self, protocol, messages, **fields):
        api = {"chat": self.openai.chat.completions, "responses": self.openai.responses}.get(protocol)
        return (api or self.anthropic.messages).create(**request_body(protocol, messages, **fields))

    def say(self, protocol, messages, stream=False, **fields):
        """The reply's text, as the official client gives it."""
        reply = self.create(protocol, messages, stream=stream, **fields)
        if not stream and protocol == "messages":
            return "".join(block.text for block in reply.content if block.type == "text")
        if not stream:
            return reply.output_text if protocol == "responses" else reply.choices[0].message.content
        if protocol == "chat":
            deltas = [choice.delta for chunk in reply for choice in chunk.choices]
            return "".join(delta.content or "" for delta in deltas if delta)
        if protocol == "responses":
            return "".join(event.delta for event in reply if event.type == "response.output_text.delta")
        return "".join(getattr(event.delta, "text", "") for event in reply if event.type == "content_block_delta")

    def lines(self, at_least=0):
        """What is logged. After a failure that happens in the background, so it may take a moment."""
        deadline = time.monotonic() + 20
        while len(found := message_log.messages(self.ctx, Filter(), 500)) < at_least and time.monotonic() < deadline:
            time.sleep(0.02)
        return [(message.role, message.content) for message in found]
