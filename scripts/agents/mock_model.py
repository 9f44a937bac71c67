"""A stand-in for the model providers, on loopback. It keeps each request and gives the shortest valid reply."""

import json
import sys
import threading
import time
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8417
URL = f"http://127.0.0.1:{PORT}"
USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


@dataclass(frozen=True)
class ToolCall:
    """A call for the model to make, under the name that the client gives the tool."""

    name: str
    arguments: dict
    namespace: str | None = None
    # How many times to make it, for a client whose MCP servers may join after the first request.
    times: int = 1
    # What the request must hold and must not, where a parent and its subagent both ask.
    only_with: str = ""
    only_without: str = ""
    # How full the reply says that the context is.
    tokens: int = 1

    def suits(self, request):
        return self.only_with in request and not (self.only_without and self.only_without in request)


def _new_id():
    return uuid.uuid4().hex[:12]


def anthropic(call):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "ok"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{_new_id()}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    message = {"id": _new_id(), "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": USAGE}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": USAGE},
        {"type": "message_stop"},
    ]


def openai_responses(call):
    item = {"type": "message", "role": "assistant", "id": "msg_1", "content": [{"type": "output_text", "text": "ok"}]}
    if call and call.namespace == "collaboration":
        item = {"type": "function_call", "call_id": _new_id(), "namespace": call.namespace, "name": call.name}
        item["arguments"] = json.dumps(call.arguments)
    elif call:
        # Codex's current models reach their other tools through JavaScript.
        code = f"text(await tools.{call.name}({json.dumps(call.arguments)}))"
        item = {"type": "custom_tool_call", "call_id": _new_id(), "name": "exec", "input": code}
    usage = {**USAGE, "input_tokens": call.tokens, "total_tokens": call.tokens + 1} if call else USAGE
    return [
        {"type": "response.created", "response": {"id": "r1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1", "usage": usage}},
    ]


def openai_chat(call):
    delta = {"role": "assistant", "content": "ok"}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        delta = {
            "role": "assistant",
            "tool_calls": [{"index": 0, "id": _new_id(), "type": "function", "function": function}],
        }
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return [
        {**chunk, "choices": [{"index": 0, "delta": delta}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}]},
        "[DONE]",
    ]


def gemini(call):
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": "ok"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


PROTOCOLS = {
    "/v1/messages": anthropic,
    "/v1/responses": openai_responses,
    "/v1/chat/completions": openai_chat,
    ":streamGenerateContent": gemini,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        protocol = next((reply for end, reply in PROTOCOLS.items() if self.path.split("?")[0].endswith(end)), None)
        if protocol is None:
            self.send_error(404)
            return
        call = self.server.receive(json.loads(body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(call):
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def log_message(self, *args):
        pass


class MockModel(ThreadingHTTPServer):
    """Serves one run of a client. It makes the calls in its first turns, and other replies wait `pause` seconds."""

    def __init__(self, call=None, pause=0):
        super().__init__(("127.0.0.1", PORT), Handler)
        calls = call if isinstance(call, list) else [call]
        self.calls, self.pause = [one for one in calls if one for _ in range(one.times)], pause
        self.requests, self.other_requests = [], []

    def receive(self, request):
        # Clients also ask for titles and the like. Only the conversation itself comes with tools.
        text = json.dumps(request, ensure_ascii=False)
        if not request.get("tools") and '"additional_tools"' not in text:
            self.other_requests.append(text)
            return None
        self.requests.append(text)
        if call := next((call for call in self.calls if call.suits(text)), None):
            self.calls.remove(call)
            return call
        time.sleep(self.pause)
        return None

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # A client may exit before a slow reply.
            super().handle_error(request, address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()
