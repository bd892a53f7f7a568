"""Small builders for tests that go through whole runs. Paths are relative to the test's own folder."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent
CAPBENCH = [sys.executable, "-m", "bench_core"]


def write_jsonl(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def sums(count, name="sums.jsonl"):
    """Task `t<n>` asks for n + 1000."""
    rows = [
        {"task_id": f"t{n}", "input_text": f"What is {n} + 1000?", "expected_output": str(n + 1000)}
        for n in range(count)
    ]
    return write_jsonl(name, rows)


def write_config(name="config.yaml", **settings):
    Path(name).write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
    return name


def results_of(run_id):
    return json.loads(Path("runs", run_id, "results.json").read_text(encoding="utf-8"))


def start_capbench(*arguments):
    return subprocess.Popen(
        [*CAPBENCH, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def graded(rows, run_id="r", **settings):
    """Grade recorded rows, each with a question of its own unless it has one, and give the results."""
    import bench_core

    rows = [{"input_text": f"Question {number}?"} | row for number, row in enumerate(rows)]
    return results_of(bench_core.grade(write_jsonl(f"{run_id}.jsonl", rows), run_id=run_id, **settings).run_id)


def stored_bytes(path):
    """A file's content, which may be read while a server in this process has the database open.

    Closing any descriptor of a database drops the process's locks on it, and SQLite can then crash with a bus error.
    So another process reads those files.
    """
    if not path.name.startswith("capbench.db"):
        return path.read_bytes()
    copy = "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())"
    done = subprocess.run([sys.executable, "-S", "-c", copy, path], capture_output=True)
    assert done.returncode == 0 or not path.exists(), done.stderr  # The log goes when the last connection closes.
    return done.stdout
