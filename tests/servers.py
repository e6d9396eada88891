"""An HTTP server and an S3 server on 127.0.0.1, which count what they send and can be slow or fail."""

import html
import os
import re
import socket
import threading
import time
import uuid
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit


class Request(NamedTuple):
    client: str
    method: str
    path: str
    query: str
    headers: dict


class Server:
    """Serves the files of a folder below ``url``, inside a ``with`` block.

    ``delay`` is added to each request. ``fault`` is given each request, and may return a status, ``"drop"`` (half of
    the body is sent), ``"close"`` (nothing is), or ``"stall"``. ``sent`` counts bodies' bytes by client and path.
    """

    def __init__(self, folder, delay=0.0):
        self.folder, self.delay, self.fault = Path(folder), delay, lambda request: None
        self.requests, self.sent = [], Counter()
        self.lock, self.stopping = threading.Lock(), threading.Event()

    def __enter__(self):
        self._server = _Listener(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.stopping.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def bytes_sent(self, client=None, path=""):
        """The bytes sent to one client or to all, for the paths that end with ``path``."""
        with self.lock:
            return sum(n for (who, what), n in self.sent.items() if client in (None, who) and what.endswith(path))

    def reset(self):
        """Forget the counts and the fault."""
        self.requests, self.sent, self.fault = [], Counter(), lambda request: None

    def fail(self, how, times=float("inf"), path=""):
        """Answer so many GET requests, for the paths that end with ``path``, with a fault."""

        def fault(request):
            nonlocal times
            if request.method == "GET" and request.path.endswith(path) and times > 0:
                times -= 1
                return how
            return None

        self.fault = fault


class WebServer(Server):
    """``length`` is ``"header"``, ``"chunked"`` or ``None``. Without ``listing``, a folder is not found."""

    def __init__(self, folder, delay=0.0, ranges=True, length="header", listing=True):
        super().__init__(folder, delay)
        self.ranges, self.length, self.listing = ranges, length, listing

    @property
    def url(self):
        return self.address

    def upload(self):
        """It reads the folder itself."""

    def options(self, client="anyone"):
        return {"headers": {"X-Client": client}}

    def answer(self, request, target):
        path = self.folder / request.path.lstrip("/")
        if path.is_dir() and self.listing:
            if not request.path.endswith("/"):
                return 301, {"Location": f"{quote(request.path)}/", "Content-Length": "0"}, b""
            names = ["../", *(entry.name + "/" * entry.is_dir() for entry in path.iterdir())]
            page = "".join(f'<a href="{quote(name)}">{html.escape(name)}</a>\n' for name in names).encode()
            return 200, {"Content-Type": "text/html", "Content-Length": str(len(page))}, page
        if not path.is_file():
            return 404, {"Content-Length": "0"}, b""
        with open(path, "rb") as file:
            size, modified = (status := os.fstat(file.fileno())).st_size, status.st_mtime_ns
            code, headers, start, stop = 200, {"ETag": f'"{size}-{modified}"'}, 0, size
            if self.ranges and (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))):
                code, start, stop = 206, int(asked[1]), min(int(asked[2] or size) + 1, size)
                if start >= size:
                    return 416, {"Content-Range": f"bytes */{size}", "Content-Length": "0"}, b""
                headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
            file.seek(start)
            body = file.read(stop - start)
        if self.length == "chunked":
            chunk = b"%x\r\n%s\r\n" % (len(body), body) if body else b""
            return code, {**headers, "Transfer-Encoding": "chunked"}, chunk + b"0\r\n\r\n"
        return code, headers | ({"Content-Length": str(len(body))} if self.length else {"Connection": "close"}), body


class S3Server(Server):
    """moto, with a bucket that holds what the folder held at the start, or at the last ``upload``.

    A client is known by its access key: give it ``options(name)``, or start its process with ``environment(name)``.
    """

    def __enter__(self):
        from moto.core import DEFAULT_ACCOUNT_ID
        from moto.moto_server.werkzeug_app import create_backend_app
        from moto.s3.models import s3_backends

        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        self._app, self._backend = create_backend_app("s3"), s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self.bucket = f"data-{uuid.uuid4().hex[:8]}"
        self.url = f"s3://{self.bucket}"
        self._backend.create_bucket(self.bucket, "us-east-1")
        self.upload()
        return super().__enter__()

    def upload(self):
        for path in self.folder.rglob("*"):
            if path.is_file():
                self._backend.put_object(self.bucket, path.relative_to(self.folder).as_posix(), path.read_bytes())

    def options(self, client="anyone"):
        return {"key": client, "secret": "dummy-secret", "endpoint_url": self.address}

    def environment(self, client="anyone"):
        keys = {"AWS_ACCESS_KEY_ID": client, "AWS_SECRET_ACCESS_KEY": "dummy-secret"}
        return {**keys, "FSSPEC_S3_ENDPOINT_URL": self.address, "AWS_EC2_METADATA_DISABLED": "true"}

    def answer(self, request, target):
        answer = self._app.test_client().open(target, self.address, method=request.method, headers=request.headers)
        return answer.status_code, {"Content-Length": str(len(answer.data)), **dict(answer.headers)}, answer.data


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.connections = []

    def handle_error(self, request, client_address):
        """Clients hang up on bodies that they do not need."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.connections.append(self.connection)

    def do_GET(self):
        owner, url = self.server.owner, urlsplit(self.path)
        signed = re.search("Credential=([^/]*)", self.headers.get("Authorization", ""))
        client = signed[1] if signed else self.headers.get("X-Client", "anyone")
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(client, self.command, unquote(url.path), url.query, headers)
        with owner.lock:
            owner.requests.append(request)
            fault = owner.fault(request)
        time.sleep(owner.delay)
        if fault in ("stall", "close"):
            owner.stopping.wait(60 * (fault == "stall"))
            self.close_connection = True
            return
        failure = fault, {"Content-Length": "0"}, b""
        status, headers, body = failure if isinstance(fault, int) else owner.answer(request, self.path)
        body = b"" if self.command == "HEAD" else body[: len(body) // 2] if fault == "drop" else body
        with owner.lock:
            owner.sent[client, request.path] += len(body)
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        self.close_connection |= fault == "drop"

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
