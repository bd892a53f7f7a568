"""Make secrets, and look for them in everything that a workspace stores or serves."""

import json
import string
import zipfile
from pathlib import Path
from urllib.parse import quote

from fastapi.testclient import TestClient

from bench_core.api import create_api
from tests.support import stored_bytes


def token(random, length=32):
    """Letters of both cases and digits, with no provider's prefix."""
    return "aZ7" + "".join(random.choices(string.ascii_letters + string.digits, k=length - 3))


def issued_key(random):
    return random.choice(["sk-", "sk-proj-", "sk-ant-api03-", "ghp_", "AIza", "xai-", "hf_"]) + token(random, 36)


def password(random):
    """As people make them up: words, and a sign or a number."""
    words = random.sample(["tiger", "Maple", "quartz", "Nimbus", "oboe", "Harbor"], 2)
    return random.choice("-_!").join(words) + str(random.randrange(100, 10_000))


def everything_kept(capbench, run_ids):
    """By place: the bytes of every file, of every command's output, and of every route of the API."""
    kept = {}
    for run_id in run_ids:
        for command in (["report", run_id], ["bundle", run_id], ["runs", "--json"]):
            done = capbench(*command)
            assert done.code == 0, done.err
            kept[" ".join(command)] = (done.out + done.err).encode()
        with TestClient(create_api()) as client:
            for route in ("/results", f"/results/{run_id}", f"/benchmark/{run_id}", "/config"):
                reply = client.get(route)
                assert reply.status_code == 200
                kept[route] = reply.content
    for path in Path("runs").rglob("*"):
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                kept |= {f"{path}/{name}": archive.read(name) for name in archive.namelist()}
        elif path.is_file():
            kept[str(path)] = stored_bytes(path)
    return kept


def leaks(planted, kept):
    """Each (where it was planted, where it was found). Half a secret counts."""
    found = []
    for name, secret in planted.items():
        parts = [secret] if len(secret) < 24 else [secret[:20], secret[-14:]]
        spellings = {spelling for part in parts for spelling in (part, quote(part), json.dumps(part)[1:-1])}
        found += [(name, place) for place, data in kept.items() if any(s.encode() in data for s in spellings)]
    return found
