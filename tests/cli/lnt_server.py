"""usage: lnt_server.py PORT_FILE: enforces LNT's documented contract for the link suite. Its token is "secret"."""

import json
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from server import serve

METRICS = {"branch-misses", "stalled-cycles-frontend", "branches", "context-switches", "cpu-migrations", "cycles",
           "instructions", "seconds-elapsed", "page-faults", "task-clock"}
machines: dict[str, dict[str, str]] = {}
runs: list[tuple[str, str]] = []


def objection(text: str, options: dict[str, str]) -> str:
    report = json.loads(text)
    machine, order = report["machine"], report["run"].get("llvm_project_revision")
    strangers = {key for test in report["tests"] for key in test} - METRICS - {"name"}
    if report["format_version"] != "2" or not order or not machine["hardware"] or not machine["os"]:
        return "malformed report"
    if strangers:
        return f"unknown metric {strangers.pop()}"
    if machines.setdefault(machine["name"], machine) != machine and options.get("select_machine", "match") == "match":
        return "the machine has changed"
    if (machine["name"], order) in runs and options.get("merge", "reject") == "reject":
        return "duplicate submission"
    runs.append((machine["name"], order))
    Path("accepted.json").write_text(text)
    return ""


class Lnt(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"])).decode()
        is_api = url.path == "/api/db_default/v4/link/runs"
        if not is_api and url.path != "/db_default/v4/link/submitRun":
            return self.reply(200, "<html>Welcome</html>")
        if is_api and self.headers["AuthToken"] != "secret":
            return self.reply(401, "{}")
        options = dict(parse_qsl(url.query if is_api else body))
        error = objection(body if is_api else options["input_data"], options)
        answer = {"success": False, "error": error} if error else {"success": True, "result_url": f"http://lnt.test/{len(runs)}"}
        self.reply(400 if error else 301 if is_api else 200, json.dumps(answer))

    def reply(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())


serve(Lnt)
