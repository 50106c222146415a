"""The help desk as an HTTP service, which markscheme.toml declares. In this folder:

python3 service.py &
markscheme run --student help-desk --data-dir questions.csv --evaluator-models none
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from help_desk import answer, search


class HelpDesk(BaseHTTPRequestHandler):
    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["query"]
        reply = json.dumps({"reply": {"text": answer(question), "passages": search(question)}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8765), HelpDesk)
print(f"Listening on port {server.server_port}", flush=True)
server.serve_forever()
