import shutil
import uuid
from types import SimpleNamespace

import fsspec
import pytest

from paddle_readers.formats.storage import remote
from tests.servers import S3Server, WebServer


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(remote, "WAITS", (0, 0, 0))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "served").mkdir()
    return tmp_path / "served"


def _serve(kind, folder):
    if kind == "memory":
        url, memory = f"memory://{uuid.uuid4().hex}", fsspec.filesystem("memory")

        def upload():
            for path in filter(lambda path: path.is_file(), folder.rglob("*")):
                name = path.relative_to(folder).as_posix()
                with open(path, "rb") as file, memory.open(f"{url}/{name}", "wb") as copy:
                    shutil.copyfileobj(file, copy)

        yield SimpleNamespace(url=url, options=dict, upload=upload)
    else:
        with {"http": WebServer, "s3": S3Server}[kind](folder) as server:
            yield server


@pytest.fixture(params=["memory", "http", "s3"])
def store(request, folder):
    """Holds the files of ``folder`` below ``url``, after ``upload()``."""
    yield from _serve(request.param, folder)


@pytest.fixture(params=["http", "s3"])
def server(request, folder):
    yield from _serve(request.param, folder)
