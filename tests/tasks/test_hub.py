"""The hub path, against a stand-in on loopback whose invented rows have the hub's columns."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bench_core.tasks import load_dataset
from bench_core.tasks.registry import REGISTRY
from bench_core.tasks.registry.entry import Public
from tests.support import results_of, write_config

ASK = {"question": "Which?"}
ROWS = {
    "mmlu": ASK | {"subject": "anatomy", "choices": ["w", "x", "y", "z"], "answer": 2},
    "arc": ASK | {"id": "i", "choices": {"text": ["x", "y"], "label": ["1", "2"]}, "answerKey": "2"},
    "triviaqa": ASK | {"question_id": "i", "answer": {"value": "x", "aliases": ["y"]}},
    "natural_questions": ASK | {"answer": ["x", "y"]},
    "truthfulqa": ASK
    | {"type": "t", "category": "Law", "best_answer": "x", "correct_answers": ["y"], "incorrect_answers": ["z"]},
    "squad": ASK | {"id": "i", "title": "T", "context": "It is x.", "answers": {"text": ["x"], "answer_start": [6]}},
    "hotpotqa": ASK
    | {"id": "i", "answer": "x", "type": "bridge", "supporting_facts": {"title": ["T"], "sent_id": [1]}}
    | {"context": {"title": ["T"], "sentences": [["First.", " It is x."]]}},
    "gsm8k": ASK | {"answer": "2 + 2 = 4\n#### 4"},
    "bbh": {"input": "Which?", "target": "x"},
    "scifact": {"_id": "7", "title": "", "text": "Which?"},
    "ifeval": {"key": 1, "prompt": "Which?", "instruction_id_list": ["punctuation:no_comma"], "kwargs": [{"N": None}]},
    "bfcl": {"question": [[{"role": "user", "content": "Which?"}]], "function": [{"name": "f", "parameters": {}}]},
    "humaneval": {"task_id": "i", "prompt": "Which?", "canonical_solution": "!", "test": "f()", "entry_point": "f"},
}


def content(key, name, **changes):
    if name.endswith(".parquet"):
        pq.write_table(pa.Table.from_pylist([ROWS[key] | changes]), sink := pa.BufferOutputStream())
        return sink.getvalue().to_pybytes()
    if name.endswith(".tsv"):
        return b"query-id\tcorpus-id\tscore\n7\t42\t1\n"
    row = {"ground_truth": [{"f": {}}]} if name.startswith("possible_answer") else ROWS[key]
    return json.dumps(row | {"id": Path(name).stem}).encode()


@pytest.fixture
def hub():
    files = {
        f"/datasets/{repository}/resolve/main/{name}": content(key, name)
        for key, entry in REGISTRY.items()
        if isinstance(entry.source, Public)
        for repository, name in entry.source.hub
    }

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            body = files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()

        def do_GET(self):
            if self.path.startswith("/api/"):
                root = self.path.removeprefix("/api").partition("/tree/")[0] + "/resolve/main/"
                names = [path.removeprefix(root) for path in files if path.startswith(root)]
                listed = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in names]
                files[self.path] = json.dumps(listed).encode()
            self.do_HEAD()
            self.wfile.write(files.get(self.path, b""))

    def capbench(*arguments):
        # A process of its own, because the hub's client reads its address once, on import.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": "hf", "NO_PROXY": "*"}
        environment |= {"HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "*"}
        command = [sys.executable, "-m", "bench_core", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield capbench, files
        server.shutdown()


def test_every_public_set_loads_from_the_hub(hub):
    capbench, _ = hub
    done = capbench("datasets", "fetch", *ROWS)
    assert done.returncode == 0, done.stderr
    first = {key: load_dataset(key, workspace=Path("runs")).tasks[0] for key in ROWS}
    assert {task.input_text for task in first.values()} == {"Which?"}
    assert [task.expected_output for task in first.values()] == [*"CBxxxxx4x", None, None, None, "Which?!"]
    assert first["hotpotqa"].metadata["supporting_facts"] == ["It is x."]
    assert first["scifact"].metadata["relevant_ids"] == {"42": 1}
    assert first["ifeval"].metadata["kwargs"] == [{}]


def test_a_curated_set_is_built_on_first_use_and_a_failed_download_names_the_way_out(hub):
    capbench, files = hub
    tasks = json.loads(capbench("datasets", "check", "curated_knowledge_v1", "--json").stdout)
    assert [task["category"] for task in tasks] == ["medicine_and_health", "general_knowledge", "science"]
    files.clear()
    failed = capbench("datasets", "fetch", "gsm8k")
    assert failed.returncode == 2
    assert "--from FOLDER" in failed.stderr


def test_a_split_is_read_from_all_its_shards_and_a_missing_one_names_the_others(hub):
    capbench, files = hub
    for shard in "01":
        name = f"distractor/train-0000{shard}-of-00002.parquet"
        files[f"/datasets/hotpotqa/hotpot_qa/resolve/main/{name}"] = content("hotpotqa", name, id=shard)

    def run(split):
        dataset, model = [{"name": "hotpotqa", "split": split}], {"name": "m", "provider": "mock"}
        return capbench("run", write_config(run_id=split, dataset=dataset, models=[model]))

    assert run("train").returncode == 0
    assert [row["task_id"] for row in results_of("train")] == ["hotpotqa-0", "hotpotqa-1"]
    assert "splits are train, validation" in " ".join(run("test").stderr.split())
