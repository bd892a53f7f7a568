"""A chat server on loopback whose replies a test scripts, and which remembers what it was sent."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    attempt: int
    """How many times this body has now been sent."""

    @property
    def prompt(self):
        return "\n".join(str(message.get("content")) for message in self.body["messages"])

    @property
    def operands(self):
        return tuple(map(int, re.search(r"What is (\d+) \+ (\d+)\?", self.prompt).groups()))


def completion(content, finish_reason="stop", usage=None, **message):
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [
            {
                "index": 0,
                "message": {"role": "assistant", "content": content, **message},
                "finish_reason": finish_reason,
            }
        ],
        "usage": usage or {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
    }


def add(request):
    return str(sum(request.operands))


class Provider(ThreadingHTTPServer):
    """`reply(request)` returns the answer's text, a JSON body, or (status, body[, headers])."""

    request_queue_size = 128

    def __init__(self, reply, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply = reply
        self.requests = []
        self.lock = threading.Lock()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def model(self, name="m", **settings):
        return {"name": name, "provider": "openai_compatible", "model": name, "api_base": self.url, **settings}

    def handle_error(self, request, client_address):
        """Clients that are killed or time out hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        with self.server.lock:
            attempt = 1 + sum((earlier.path, earlier.body) == (self.path, body) for earlier in self.server.requests)
            request = Request(self.path, {key.lower(): value for key, value in self.headers.items()}, body, attempt)
            self.server.requests.append(request)
        reply = self.server.reply(request)
        if not isinstance(reply, tuple):
            reply = (200, completion(reply) if isinstance(reply, str) else reply)
        status, content, headers = (*reply, {})[:3]
        payload = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(payload), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST

    def log_message(self, *_):
        pass
