"""A chat server on loopback. A word in the question chooses the reply."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REPLIES = {
    "6 × 7": {"content": "42"},
    "planet": {"content": "ANSWER: B"},
    "primes": {"content": "ANSWER: A,C"},
    "Netherlands": {"content": "Holland"},
    "double": {"content": "10", "reasoning_content": "Twice 5 is 10, not 25."},
    "Count": {"content": "1, 2, 3,"},
    "nothing": {"content": ""},
    "JSON": {"content": '{"city": "Oslo", "height": 2.5}'},
    "shop": {"content": "At nine. " * 15},
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = str(request["messages"][-1]["content"])
        word = next((word for word in REPLIES if word in asked), None)
        if word is None:
            return self.send(400, {"error": {"message": "The server is out of order."}})
        message = {"content": "41"} if (request["model"], word) == ("small", "6 × 7") else REPLIES[word]
        finish = "length" if word == "Count" else "stop"
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
        usage = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25}
        usage["prompt_tokens_details"] = {"cached_tokens": 8}
        reply = {"id": "1", "object": "chat.completion", "created": 0, "model": request["model"]}
        return self.send(200, reply | {"choices": [choice], "usage": usage})

    def send(self, status, body):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", 8123), Handler).serve_forever()
