"""An OpenAI-compatible server on loopback, for tests and benchmarks.

    with ModelServer(delay=1) as server:       # server.url is the base URL
        server.queue("rubbish", error(429))    # the next two replies
        server.script = lambda request: plain_answer(request.schema, prose="...")

A reply is a dict (the answer), a str (the message's content), a `Response`, or None for a plain valid answer.
"""

import json
import re
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROSE = "주어진 사실만으로는 방향이 뚜렷하지 않아 추가 확인이 필요하다."
_SCHEMA_IN_PROMPT = "JSON schema: "
_BOUND = re.compile(r"(\w+): (-?[\d.]+)")


@dataclass
class Request:
    body: dict
    headers: dict
    """With names in lower case."""

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def is_retry(self):
        return any(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def schema(self):
        if described := self.body.get("response_format", {}).get("json_schema"):
            return described["schema"]
        _, found, rest = self.text.partition(_SCHEMA_IN_PROMPT)
        return json.JSONDecoder().raw_decode(rest)[0] if found else {"type": "object"}

    @property
    def characters(self):
        return len(json.dumps(self.body, ensure_ascii=False, separators=(",", ":")))


@dataclass
class Response:
    body: dict | list | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    fault: str | None = None
    """hang: never reply. drop: close the connection. drip: send a space now and then, for ever."""


HANG, DROP, DRIP = Response(fault="hang"), Response(fault="drop"), Response(fault="drip")


def completion(content, *, finish_reason="stop", refusal=None, tokens=(100, 20)):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    usage = tokens and {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Response({"id": "c", "object": "chat.completion", "created": 0, "choices": [choice], "usage": usage})


def error(status, message="failed", *, code=None, headers=None):
    return Response({"error": {"message": message, "type": "error", "code": code}}, status, headers or {})


def point(reading, *facts, mentions=()):
    """Each fact is (id, of, says), or (id, of, says, claim)."""
    cited = [{"id": name, "of": of, "claim": (*claim, "is")[0], "says": says} for name, of, says, *claim in facts]
    return {"facts": cited, "mentions": list(mentions), "reading": reading}


def plain_answer(schema, prose=PROSE):
    """A value that fits the schema: 중립, middling numbers, the shortest lists, and `prose` in each text."""

    def fill(node):
        bounds = {name: float(value) for name, value in _BOUND.findall(node.get("description", ""))}
        if "anyOf" in node:
            return fill(node["anyOf"][0])
        if choices := node.get("enum"):
            return "중립" if "중립" in choices else choices[0]
        match node.get("type"):
            case "object":
                return {name: fill(child) for name, child in node.get("properties", {}).items()}
            case "array" if "mentions" in node["items"].get("properties", ()):
                return [point(prose)]
            case "array":
                return [fill(node["items"]) for _ in range(int(bounds.get("minItems", 0)))]
            case "integer":
                return int(bounds.get("minimum", 0) + bounds.get("maximum", 10)) // 2
            case "number":
                return (bounds.get("minimum", 0) + bounds.get("maximum", 1)) / 2
            case "boolean":
                return False
            case "null":
                return None
        return prose[: int(bounds.get("maxLength", len(prose)))]

    return fill(schema)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        if len(sent := self.rfile.read(length)) < length:
            return
        response = self.server.respond(Request(json.loads(sent), {k.lower(): v for k, v in self.headers.items()}))
        if response.fault:
            self._misbehave(response.fault)
            return
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self._start(response.status, {"Content-Length": len(body), **response.headers})
        self.wfile.write(body)

    def do_GET(self):
        page = self.server.pages.get(self.path)
        body = json.dumps(page).encode()
        self._start(200 if page else 404, {"Content-Length": len(body)})
        self.wfile.write(body)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _misbehave(self, fault):
        self.close_connection = True
        if fault == "hang":
            self.server.stopped.wait()
        elif fault == "drip":
            self._start(200, {})
            while not self.server.stopped.wait(0.02):
                self.wfile.write(b" ")

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, script=None, *, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = script
        self.delay = delay
        self.pages = {}
        """What a GET answers, by path."""
        self.requests = []
        self.most_at_once = 0
        self.stopped = threading.Event()
        self._queued = deque()
        self._at_once = 0
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def queue(self, *replies):
        self._queued.extend(replies)

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
            queued = [self._queued.popleft()] if self._queued else []
        self.stopped.wait(self.delay)
        reply = queued[0] if queued else self.script(request) if self.script else None
        with self._lock:
            self._at_once -= 1
        if isinstance(reply, Response):
            return reply
        if not isinstance(reply, str):
            reply = json.dumps(plain_answer(request.schema) if reply is None else reply, ensure_ascii=False)
        return completion(reply)
