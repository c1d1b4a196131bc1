"""A loopback stand-in for the Hub: as much of its API as pushing and loading a model use."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_stand_in"
_ROUTE = re.compile(r"(?:/api/models)?/([^/]+/[^/]+)(?:/([a-z]+)(?:/([^/]+))?(?:/(.+))?)?")


@dataclass
class Repository:
    is_private: bool
    commits: dict = field(default_factory=lambda: {"0" * 40: {}})  # each with all its files

    @property
    def files(self):
        return self.commits[self.resolve("main")]

    def resolve(self, revision):
        return list(self.commits)[-1] if revision in (None, "main") else revision


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.large_files = {}  # by SHA-256
        self.requests = 0


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        self.server.requests += 1
        path = unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_owner = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if path == "/api/validate-yaml":
            return self.validate(json.loads(body)["content"])
        if path.endswith(".git/info/lfs/objects/batch") and is_owner:
            return self.plan_uploads(json.loads(body)["objects"])
        if path.startswith("/lfs/"):
            self.server.large_files[hashlib.sha256(body).hexdigest()] = body
            return self.send({})
        if path == "/api/repos/create" and is_owner:
            return self.create(json.loads(body))
        route = _ROUTE.fullmatch(path)
        repository = self.server.repositories.get(route and route[1])
        if not repository or not (is_owner or not (repository.is_private or body)):
            return self.send({"error": "Repository not found"}, 401, X_Error_Code="RepoNotFound")
        name, action, revision, filename = route.groups()
        if (commit := repository.resolve(revision)) not in repository.commits:
            return self.send({"error": "No such revision"}, 404, X_Error_Code="RevisionNotFound")
        files = repository.commits[commit]
        if action == "preupload":
            return self.send({"files": list(map(_with_upload_mode, json.loads(body)["files"]))})
        if action == "commit":
            return self.commit(name, repository, body)
        if action in (None, "revision"):
            siblings = [{"rfilename": file} for file in files]
            info = {"id": name, "sha": commit, "private": repository.is_private}
            return self.send(info | {"siblings": siblings})
        if action == "tree" and not filename:
            listed = [
                {"type": "file", "path": file, "size": len(data), "oid": _hash(data)}
                for file, data in files.items()
            ]
            return self.send(listed)
        if action == "resolve" and filename in files:
            data = files[filename]
            return self.send(data, ETag=f'"{_hash(data)}"', X_Repo_Commit=commit)
        return self.send(
            {"error": "No such file"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit
        )

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def validate(self, card):
        licence = re.search(r"^license: (.*)", card, re.M)
        if licence and licence[1] not in ("mit", "apache-2.0"):
            return self.send({"errors": [{"message": '"license" is not a known one'}]}, 400)
        return self.send({})

    def plan_uploads(self, objects):
        upload = {"actions": {"upload": {"href": f"{self.server.address}/lfs/object"}}}
        self.send({"transfer": "basic", "objects": [item | upload for item in objects]})

    def create(self, request):
        name = f"{request.get('organization') or 'me'}/{request['name']}"
        status = 409 if name in self.server.repositories else 200
        is_private = request.get("private") or request.get("visibility") == "private"
        self.server.repositories.setdefault(name, Repository(is_private))
        self.send({"url": f"{self.server.address}/{name}"}, status)

    def commit(self, name, repository, body):
        commit, files = _hash(body), {}
        for line in map(json.loads, body.splitlines()):
            file = line["value"]
            if line["key"] == "lfsFile":
                files[file["path"]] = self.server.large_files[file["oid"]]
            elif line["key"] == "file":
                files[file["path"]] = base64.b64decode(file["content"])
        repository.commits[commit] = repository.files | files
        self.send(
            {"commitOid": commit, "commitUrl": f"{self.server.address}/{name}/commit/{commit}"}
        )

    def send(self, content, status=200, **headers):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for header, value in (headers | {"Content_Length": len(data)}).items():
            self.send_header(header.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)


def _with_upload_mode(file):
    mode = "lfs" if file["path"].endswith(".safetensors") else "regular"
    return file | {"uploadMode": mode, "shouldIgnore": False}


def _hash(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
