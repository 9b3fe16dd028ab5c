"""usage: server.py PORT_FILE: a loopback symbol server. The first part of a path says how it behaves."""

import gzip
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote


class Symbols(BaseHTTPRequestHandler):
    was_busy = False

    def reply(self, status: int, body: bytes = b"", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content_Length": str(len(body)), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        _, manner, rest = self.path.split("/", 2)
        file = Path("store", unquote(rest))
        if manner == "silent":
            time.sleep(60)
        elif manner == "redirect":
            self.reply(302, Location=f"/gzip/{rest}")
        elif manner == "busy" and not Symbols.was_busy:
            Symbols.was_busy = True
            self.reply(429, Retry_After="1")
        elif manner == "empty" or not file.is_file():
            self.reply(404)
        elif manner == "gzip":
            self.reply(200, gzip.compress(file.read_bytes()), Content_Encoding="gzip")
        elif manner == "cut":
            self.reply(200, file.read_bytes()[:-20], Content_Length=str(file.stat().st_size))
        elif manner == "page":
            self.reply(200, b"<html>Please sign in</html>")
        else:
            self.reply(200, file.read_bytes())


def serve(handler: type[BaseHTTPRequestHandler]) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    Path(sys.argv[1]).write_text(f"http://127.0.0.1:{server.server_port}")
    server.serve_forever()


if __name__ == "__main__":
    serve(Symbols)
