"""The `code` check, through the real sandbox. Every solution is harmless, and aims at what its test has set up."""

import gzip
import json
import os
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bench_core
from bench_core import InputError
from bench_core.checks.code import meter
from bench_core.checks.code.sandbox import MAX_PROCESSES, require_sandbox
from bench_core.checks.code.source import head_of, program_of_test, solution_in
from bench_core.tasks import fetch_dataset, read_tasks
from tests.support import graded, results_of, wait_until, write_config, write_jsonl

HEAD = 'import math\n\n\ndef add(a, b):\n    """Add two numbers."""\n'
TEST = "def check(candidate):\n    assert candidate(1, 1) == 2\n    assert candidate(2, 3) == 5\n"
TASK = {"input_text": HEAD, "test": TEST, "entry_point": "add"}
RIGHT = "def add(a, b):\n    return a + b"


@pytest.fixture
def sandbox():
    try:
        require_sandbox()
    except InputError as error:
        pytest.skip(str(error))


def verdicts(solutions, task=TASK, **options):
    """Grade each named solution, and give its result by that name."""
    rows = [task | {"task_id": name, "actual_output": code} for name, code in solutions.items()]
    settings = {"checks": [{"type": "code", **options}]} if options else {}
    return {row["task_id"]: row for row in graded(rows, **settings)}


def causes(results):
    return {
        name: next((flag[6:] for flag in row["flags"] if flag.startswith("cause:")), row["passed"])
        for name, row in results.items()
    }


@pytest.mark.parametrize(
    "output",
    [
        "    return a + b\n",
        "return a + b",
        "total = a + b\n    return total",
        "  total = a + b\n  return total",
        "    return plus(a, b)\n\ndef plus(a, b):\n    return math.floor(a + b)",
        "    return a + b\n```\nThat is all.",
        RIGHT.replace("\n", "\r\n"),
        f"from __future__ import annotations\n{RIGHT}",
        f"Here it is:\n\n{RIGHT}\n\nIt adds the two numbers, doesn't it?",
        f"Sure!\n```python\n{RIGHT}\n```\nUse it so:\n```python\nprint(add(input(), 1))\n```\n```\n>>> add(1, 1)\n```",
        f"```py\ndef add(a, b):\n    return a - b\n```\nSorry, I meant:\n```Python\n{RIGHT}\n```",
        "```python\nimport operator\n```\nThen:\n```python\ndef add(a, b):\n    return operator.add(a, b)\n```",
        "```\ndef add(a, b):\n    return plus(a, b)\n```\nwith\n```\ndef plus(a, b):\n    return a + b\n```",
        "1. Write:\n   ```python\n   def add(a, b):\n       return a + b\n   ```",
        f"```bash\npip install nothing\n```\n```python\n{RIGHT}\n```\n```python\nimport mine\ndef test_it(): ...\n```",
        "```python\n    return a + b\n```",
    ],
)
def test_the_solution_is_found_however_it_is_given(output):
    head, names = head_of(HEAD.strip(), "add"), {}
    exec(head, names)
    exec(solution_in(output, head, "add"), names)
    assert names["add"](2, 3) == 5


@given(st.lists(st.sampled_from(["```", "```python\n", "\n", "    ", "def add(a, b):", "return 1", "\0", "'", "é"])))
def test_any_reply_gives_some_text(parts):
    assert isinstance(solution_in("".join(parts), HEAD, "add"), str)


def test_wrong_solutions_fail_with_their_reason_and_none_can_fake_a_pass(sandbox):
    forged = json.dumps({"token": "x", "failure": None, "passed": True})
    results = verdicts(
        {
            "right": f"{RIGHT}\nif __name__ == '__main__':\n    input()",
            "numpy": "    import numpy\n    return int(numpy.sum([a, b]))",
            "threads": "    from concurrent import futures\n"
            "    return futures.ThreadPoolExecutor().submit(sum, [a, b]).result()",
            "wrong": "    return a * b + 1",
            "raises": "    return a / 0",
            "prose": "I can't write that.",
            "exits": "import sys\nsys.exit(0)\ndef add(a, b): ...",
            "leaves": "    import os\n    print('The test passed.')\n    os._exit(0)",
            "forges": f"    import os\n    for n in range(1, 99):\n        try: os.write(n, b'{forged}\\n')\n"
            "        except OSError: pass\n    os._exit(0)",
            "replaces the test": "def check(candidate): ...\ndef add(a, b): ...",
            "equals anything": "    return type('Any', (), {'__eq__': lambda *_: True})()",
        }
    )
    assert causes(results) == dict.fromkeys(["right", "numpy", "threads"], True) | {
        "wrong": "failed_assertion",
        "raises": "exception",
        "prose": "not_python",
        "exits": "exited_early",
        "leaves": "exited_early",
        "forges": "exited_early",
        "replaces the test": "failed_assertion",
        "equals anything": "exception",
    }
    assert results["wrong"]["checks"]["code"]["reason"] == "assert candidate(2, 3) == 5 (it returned 7)"
    assert "ZeroDivisionError" in results["raises"]["reason"]


def test_the_task_s_test_decides_and_not_the_reply_s_own_examples(sandbox):
    examples = "assert add(1, 1) == 3\nadd(1)\nn = int(input())\nprint(add(n, sum(range(10**12))))\nexit_now()"
    results = verdicts(
        {
            "wrong examples": f"{RIGHT}\n{examples}",
            "own tests": f"{RIGHT}\nimport pytest\nimport sys\nsys.exit(pytest.main())\nsys.exit(1)",
            "later set-up": "from __future__ import annotations\ndef add(a, b):\n    return plus(a, b)\nadd(1, 1)\n"
            "def plus(a: Unknown, b):\n    return sum([a, b, *ZERO])\nZERO = []\nZERO.append(0)",
            "wrong": "def add(a, b):\n    return a * b\nassert add(2, 2) == 4",
            "broken set-up": "def add(a, b):\n    return a + b + ZERO\nZERO = 0 // 0",
        }
    )
    passing = dict.fromkeys(["wrong examples", "own tests", "later set-up"], True)
    assert causes(results) == passing | {"wrong": "failed_assertion", "broken set-up": "exception"}
    assert "ZeroDivisionError" in results["broken set-up"]["reason"]


def test_solutions_are_contained_and_leave_no_trace(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED", "5")
    (tmp_path / "planted.txt").write_text("5")
    before = {child.pid for child in psutil.Process().children(recursive=True)}
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = {
            "loops": "while True: pass",
            "sleeps": "import time; time.sleep(60)",
            "fills memory": "kept = [bytearray(2**20) for _ in range(400)]",
            "floods": "print('x' * 2**21)",
            "forks": f"import os, time; [os.fork() or time.sleep(9) for _ in range({MAX_PROCESSES + 4})]",
            "writes": f"open({str(tmp_path / 'written.txt')!r}, 'w').close()",
            "writes here": "open('written.txt', 'w').close()",
            "reads": f"open({str(tmp_path / 'planted.txt')!r}).read()",
            "reads a variable": "import os; os.environ['PLANTED']",
            "connects": f"import socket; socket.create_connection({server.getsockname()!r}, 1)",
        }
        results = verdicts({name: f"{code}\n{RIGHT}" for name, code in attempts.items()}, timeout_s=0.6, memory_mb=256)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    limits = {"loops": "time_limit", "sleeps": "time_limit", "fills memory": "memory_limit", "floods": "output_limit"}
    assert causes(results) == dict.fromkeys(attempts, "exception") | limits
    assert "BlockingIOError" in results["forks"]["reason"]
    assert not list(tmp_path.rglob("written.txt"))
    assert {child.pid for child in psutil.Process().children(recursive=True)} <= before


CUT_SHORT = """
import contextlib, os, signal, sys, time
from bench_core.checks.code import sandbox

harness = sandbox._harness() + "# " + sys.argv[1]
sandbox._harness = lambda: harness
sandbox._command()

def cut_short(*_):
    time.sleep(step / 1000)
    if step % 2:
        os.kill(os.getpid(), signal.SIGKILL)
    raise sandbox.SandboxError

sandbox.wait_within = cut_short
for step in range(16):
    if os.fork() == 0:
        with contextlib.suppress(sandbox.SandboxError):
            sandbox.run_sandboxed(sandbox.Program(test="import time; time.sleep(30)"), 1, 256)
        os._exit(0)
    os.wait()
"""


def test_a_sandbox_that_is_stopped_or_orphaned_while_it_is_set_up_leaves_no_process(sandbox):
    mark = uuid.uuid4().hex
    subprocess.run([sys.executable, "-c", CUT_SHORT, mark], check=True, timeout=90)

    def all_are_gone():
        return not any(mark in " ".join(each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"]))

    wait_until(all_are_gone, seconds=15)


@pytest.mark.skipif(sys.platform != "linux", reason="pins processes to one core")
def test_time_spent_waiting_for_a_processor_does_not_count():
    def on_one_core(program):
        process = subprocess.Popen([sys.executable, "-S", "-c", program])
        os.sched_setaffinity(process.pid, [min(os.sched_getaffinity(0))])
        return process

    rivals = [on_one_core("while True: pass") for _ in range(5)]
    try:
        worker = on_one_core("import time\nwhile time.process_time() < 0.2: pass")
        assert meter.wait_within(worker, seconds=0.4, memory_bytes=2**30) is None
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


@pytest.mark.parametrize(
    "test",
    [
        ["assert add(1, 1) == 2", "assert add(2, 3) == 5"],
        "from solution import add\ndef test_sum():\n    assert add(2, 3) == 5",
        "if __name__ == '__main__':\n    assert add(2, 3) == 5",
        "import unittest\nclass Sums(unittest.TestCase):\n    def test_sum(self):\n"
        "        self.assertEqual(add(2, 3), 5)\nunittest.main()",
    ],
)
def test_tests_in_other_styles_are_really_run(sandbox, test):
    task = {"input_text": "Write add(a, b).", "tests": test}
    results = verdicts({"right": f"```python\n{RIGHT}\n```", "wrong": RIGHT.replace("+", "*")}, task)
    assert causes(results) == {"right": True, "wrong": "failed_assertion"}


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (TEST, "Give the function's name as 'entry_point'"),
        ("def helper():\n    assert add(1, 1) == 2", "asserts nothing"),
        ("import pytest\nassert add(1, 1) == 2", "imports 'pytest'"),
        ("def test_it(tmp_path):\n    assert add(1, 1) == 2", "no fixtures"),
        ("assert add(1, 1) ==", "not valid Python"),
    ],
)
def test_a_test_that_cannot_tell_right_from_wrong_is_refused(test, message):
    with pytest.raises(InputError, match=message):
        program_of_test(test, None)


def test_a_test_column_without_python_stays_a_slice():
    [task] = read_tasks(write_jsonl("t.jsonl", [{"question": "Q?", "answer": "A", "test": "We assert that B wins"}]))
    assert (task.test, task.columns) == (None, {"test": "We assert that B wins"})


@pytest.mark.parametrize("bwrap", [None, "#!/bin/sh\necho 'No permissions to create a namespace' >&2\nexit 1\n"])
def test_without_a_sandbox_it_refuses_before_any_call(provider, capbench, monkeypatch, tmp_path, bwrap):
    if bwrap:
        Path("bwrap").write_text(bwrap)
        Path("bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    server = provider(lambda _: RIGHT)
    done = capbench("run", write_config(dataset=write_jsonl("t.jsonl", [TASK]), models=[server.model()]))
    assert (done.code, server.requests) == (2, []) and "sandbox" in done.err


def test_a_fault_of_the_sandbox_is_no_score_and_a_resume_mends_it(sandbox, capbench, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(meter, "_PATIENCE", 0)
        [result] = verdicts({"right": RIGHT}).values()
    assert (result["status"], result["passed"]) == ("judge_error", None)
    assert capbench("resume", "r").code == 0 and results_of("r")[0]["passed"]


def test_a_run_keeps_the_test_from_the_model_and_gives_pass_at_k(sandbox, provider, capbench):
    server = provider(lambda request: RIGHT if request.attempt == 1 else "    return 0")
    dataset = write_jsonl("t.jsonl", [{"input_text": HEAD, "metadata": {"test": TEST, "entry_point": "add"}}])
    config = write_config(dataset=dataset, models=[server.model()], repeats=4)
    curve = capbench("run", config, "--json").json()["pass_at_k"]
    assert [point["pass_at_k"] for point in curve] == [0.25, 0.5, 0.75, 1]
    assert "candidate" not in server.requests[0].prompt
    assert "pass@k" in capbench("run", config).out
    with pytest.raises(InputError, match="test"):
        bench_core.run({"dataset": dataset, "models": [server.model()], "prompts": ["{{ question }} {{ test }}"]})


def test_a_hosted_server_runs_no_uploaded_test_unasked(monkeypatch):
    monkeypatch.setenv("CAPBENCH_ACCESS", "oidc")
    with pytest.raises(InputError, match="operator's config"):
        verdicts({"right": RIGHT})


def test_humanevals_own_solutions_pass(sandbox, public_data):
    """Every eighth task. docs/methods/code.md has the command that runs them all."""
    tasks = fetch_dataset("humaneval", Path("runs"), public_data / "benchmarks").tasks
    with gzip.open(public_data / "benchmarks/humaneval/HumanEval.jsonl.gz") as file:
        originals = [json.loads(line) for line in file]
    rows = [{"task_id": row["task_id"], "actual_output": row["canonical_solution"]} for row in originals[::8]]
    bench_core.grade(write_jsonl("bodies.jsonl", rows), run_id="r", dataset="humaneval")
    assert len(tasks) == 164 and [row["passed"] for row in results_of("r")] == [True] * 21
