"""A local Hub that serves folders as datasets to the real `huggingface_hub` client.

with HubServer({"owner/name": folder}) as hub:
    hub.point_here(monkeypatch, cache)  # this process, and the commands that it starts
"""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_API = re.compile(r"/api/datasets/([^/]+/[^/]+)(?:/(?:revision|tree)/([^/]+))?")
_FILE = re.compile(r"/datasets/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


class HubServer:
    def __init__(self, datasets):
        self.datasets = datasets
        self.downloaded = []  # paths in their dataset, in order
        self.down = False
        self.tags = {}  # (dataset, name) -> commit
        self._commits = {}  # (dataset, commit) -> its files
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def environment(self, cache):
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(cache),
            "HF_HUB_CACHE": str(cache / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }

    def point_here(self, monkeypatch, cache):
        """The client reads its variables once, at import, so its constants are set as well."""
        from huggingface_hub import constants

        for name, value in self.environment(cache).items():
            monkeypatch.setenv(name, value)
        template = self.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", self.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)

    def head(self, dataset):
        """Give the commit of `main`, which is the folder as it now is. Earlier commits stay to be had."""
        root = self.datasets[dataset]
        paths = sorted(path for path in root.rglob("*") if path.is_file())
        files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
        commit = _oid(json.dumps(_tree(files)).encode())
        self._commits[dataset, commit] = files
        return commit

    def resolve(self, dataset, revision):
        """Give a revision's commit and its files, which are None if there is no such revision."""
        head = self.head(dataset)
        commit = head if revision == "main" else self.tags.get((dataset, revision), revision)
        return commit, self._commits.get((dataset, commit))


def _tree(files):
    return [{"type": "file", "path": name, "size": len(d), "oid": _oid(d)} for name, d in files.items()]


def _oid(data):
    return hashlib.sha1(data).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server.hub, urlsplit(self.path).path
        asked = _API.fullmatch(path) or _FILE.fullmatch(path)
        if hub.down:
            return self._reply(403, b"")
        if not asked or asked[1] not in hub.datasets:
            return self._reply(404, b"", {"X-Error-Code": "RepoNotFound"})
        commit, files = hub.resolve(asked[1], unquote(asked[2] or "main"))
        if files is None:
            return self._reply(404, b"", {"X-Error-Code": "RevisionNotFound"})
        if asked.re is _API:
            listed = _tree(files) if "/tree/" in path else {"id": asked[1], "sha": commit}
            return self._reply(200, json.dumps(listed).encode())
        name = unquote(asked[3])
        if name not in files:
            return self._reply(404, b"", {"X-Error-Code": "EntryNotFound"})
        if self.command == "GET":
            hub.downloaded.append(name)
        data = files[name]
        return self._reply(200, data, {"ETag": f'"{_oid(data)}"', "X-Repo-Commit": commit})

    do_HEAD = do_GET

    def _reply(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
