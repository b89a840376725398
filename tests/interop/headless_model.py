"""A mock model that plays its script even to a client that offers no tool.

usage: headless_model.py PORT SCRIPT LOG. A step is {"text"}, or {"name", "args"} for a tool call.
"""

import json
import sys
from http.server import HTTPServer

import real_clients


class Handler(real_clients.MockHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        render = next((f for end, f in real_clients.ROUTES.items() if path.endswith(end)), None)
        if not render:
            return self.send(404, "application/json", "{}")
        with open(log, "a") as file:
            print(json.dumps({"model": path} | body), file=file)
        step = steps.pop(0) if len(steps) > 1 else steps[0]
        ident = str(len(steps))
        events = render({"id": f"call_{ident}", "namespace": None} | step, ident, body.get("model"))
        stream = "".join(
            (f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n"
            for e in events
        )
        return self.send(200, "text/event-stream", stream)

    def do_GET(self):
        self.send(404, "application/json", "{}")

    do_HEAD = do_GET


if __name__ == "__main__":
    port, script, log = sys.argv[1:]
    steps = json.loads(script)
    HTTPServer(("127.0.0.1", int(port)), Handler).serve_forever()
