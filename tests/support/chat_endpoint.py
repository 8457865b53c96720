"""A local chat endpoint that can be made to answer anything, fail or hang."""

import json

from tests.support.json_endpoint import JsonEndpoint


class ChatEndpoint(JsonEndpoint):
    """`answers` maps a schema's name to the reply: text, JSON, or a status to fail with."""

    # A request that holds this text gets status 400.
    unsupported = None

    def __init__(self):
        super().__init__()
        self.answers = {"Facts": "lorem", "Summary": "lorem"}

    def answer(self, request):
        if self.unsupported and self.unsupported in json.dumps(request):
            return 400, {}
        # The schema is in the response format, or else in the instructions.
        asked = json.dumps(request["response_format"]) + request["messages"][0]["content"]
        [answer] = [answer for name, answer in self.answers.items() if f'"title": "{name}", "type": "object"' in asked]
        content = json.dumps(answer) if isinstance(answer, dict) else answer
        body = {"choices": [{"message": {"content": content}}], "usage": {"total_tokens": 100}}
        return answer if isinstance(answer, int) else 200, body


def chat_endpoint():
    return ChatEndpoint().running()
