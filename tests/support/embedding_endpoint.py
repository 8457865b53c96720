"""A local embedding endpoint that can be made to fail, hang or change its model."""

import hashlib
import random

from tests.support.json_endpoint import JsonEndpoint


class Endpoint(JsonEndpoint):
    dimensions = 8
    seed = "first"
    failing = False

    def __init__(self):
        super().__init__()
        self.texts = []

    def note(self, request):
        self.texts += request["input"]

    def answer(self, request):
        data = [{"index": at, "embedding": self.vector(text)} for at, text in enumerate(request["input"])]
        return 400 if self.failing else 200, {"data": data}

    def vector(self, text):
        numbers = random.Random(hashlib.sha256(f"{self.seed}{text}".encode()).digest())
        return [numbers.gauss(0, 1) for _ in range(self.dimensions)]


def embedding_endpoint():
    return Endpoint().running()
