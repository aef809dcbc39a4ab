"""A scripted model on loopback, in the four wire formats that the agents use."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Use(NamedTuple):
    """A turn in which the model calls a tool. Any other turn is text."""

    tool: str
    arguments: dict | str


RATE_LIMIT = object()  # a turn that the provider refuses, however often it is asked


def anthropic_messages(turn, number):
    calls = isinstance(turn, Use)
    if calls:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": turn.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn}
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_responses(turn, number):
    if not isinstance(turn, Use):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": turn}]}
    elif isinstance(turn.arguments, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": turn.tool, "input": turn.arguments}
    else:
        arguments = json.dumps(turn.arguments)
        item = {"type": "function_call", "call_id": f"call_{number}", "name": turn.tool, "arguments": arguments}
    response = {"id": f"resp_{number}", "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}}
    return [
        {"type": "response.output_item.done", "output_index": 0, "item": {"id": f"item_{number}", **item}},
        {"type": "response.completed", "response": response},
    ]


def openai_chat(turn, number):
    delta, ending = {"content": turn}, "stop"
    if isinstance(turn, Use):
        function = {"name": turn.tool, "arguments": json.dumps(turn.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
        ending = "tool_calls"
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": ending}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return [{**chunk, "choices": [choice], "usage": usage}, "[DONE]"]


def gemini_content(turn, _):
    part = {"functionCall": {"name": turn.tool, "args": turn.arguments}} if isinstance(turn, Use) else {"text": turn}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5}}]


FORMATS = {
    "/messages": anthropic_messages,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": gemini_content,
}


class Model(ThreadingHTTPServer):
    """Plays `turns` in order. `received` has the body of each request that took one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turns, self.received = [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def turn_for(self, text):
        body = json.loads(text)
        # A request with no tools, or for an answer in a set form, is for a title or the like.
        has_tools = body.get("tools") or any("tools" in item for item in body.get("input", []))
        if not has_tools or body.get("text", {}).get("format"):
            return "A title"
        self.received.append(json.dumps(body, ensure_ascii=False))
        if self.turns and self.turns[0] is RATE_LIMIT:
            return RATE_LIMIT
        return self.turns.pop(0) if self.turns else "I have nothing more to say."


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        wire = next((wire for end, wire in FORMATS.items() if self.path.partition("?")[0].endswith(end)), None)
        if wire is None:
            self.send_error(404)
            return
        turn = self.server.turn_for(text)
        if turn is RATE_LIMIT:
            self._refuse()
            return
        events = wire(turn, len(self.server.received))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            self.wfile.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())

    def _refuse(self):
        error = {"type": "rate_limit_error", "code": 429, "message": "Rate limit reached. Try again later."}
        self.send_response(429)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(json.dumps({"type": "error", "error": error}).encode())

    def handle(self):
        with contextlib.suppress(ConnectionError):  # an agent whose turn ends hangs up
            super().handle()

    def log_message(self, *_):
        pass
