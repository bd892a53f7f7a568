import json
from collections import defaultdict
from math import comb
from pathlib import Path

import pytest

from bench_core.checks.agents.imported import failure_in_trace
from bench_core.checks.capabilities import capability_check
from bench_core.checks.context import Context
from bench_core.errors import InputError
from bench_core.tasks.files import limits
from bench_core.tasks.logs import read_log
from bench_core.tasks.logs.inspect_ai import zipfile
from tests.support import results_of, write_jsonl

SECRET = "made-up-credential-0001"
HEADER = {"status": "success", "eval": {"task": "evals/capitals", "model": "m", "model_args": {"api_key": SECRET}}}
STAMP = "2025-01-02T03-04-05.678"


def write_json(name, value):
    Path(name).write_text(json.dumps(value))
    return name


def our_verdict(output):
    return capability_check(output.task).score(output.task, output.response, Context())


def sample(epoch=1, text="It is Lima.", value="I", **more):
    usage = {"input_tokens": 4, "input_tokens_cache_read": 6, "output_tokens": 3, "total_tokens": 13}
    output = {"choices": [{"message": {"content": [{"type": "text", "text": text}]}}], "usage": usage, "time": 0.5}
    fields = {"id": 1, "input": "Capital of Peru?", "target": "Lima", "scores": {"exact": {"value": value}}}
    return fields | {"epoch": epoch, "output": output} | more


def write_eval(samples, compression=zipfile.ZIP_DEFLATED, header="header.json"):
    with zipfile.ZipFile("log.eval", "w", compression) as archive:
        archive.writestr(header, json.dumps(HEADER))
        for each in samples:
            archive.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))
    return "log.eval"


@pytest.mark.parametrize(
    "write",
    [
        write_eval,
        lambda samples: write_eval(samples, zipfile.ZIP_ZSTANDARD),
        lambda samples: write_eval(samples, header="_journal/start.json"),
        lambda samples: write_json("log.json", HEADER | {"samples": samples}),
    ],
)
def test_inspect_epochs_scores_usage_and_errors(write):
    failed = sample(2, output={}, scores=None, error={"message": f"401 for {SECRET}"})
    log = read_log(write([sample(), failed]))
    first, second = log.outputs
    assert (log.tool, log.run_id, first.task, first.repeat, second.repeat) == (
        ("Inspect AI", "inspect-capitals", second.task, 0, 1)
    )
    assert (first.external_scores, first.label) == ({"exact": 0.0}, None)
    assert (first.response.input_tokens, first.response.cached_tokens, first.response.latency_ms) == (10, 6, 500)
    assert our_verdict(first).value > 0.5
    assert second.response.error.startswith("401 for") and SECRET not in repr(log)


@pytest.mark.parametrize(
    ("value", "scores"),
    [
        ("C", {"exact": 1}),
        ("P", {"exact": 0.5}),
        (True, {"exact": 1}),
        ("0.25", {"exact": 0.25}),
        (7, {"exact": 7}),
        ({"a": "C", "b": 0.1, "c": "prose"}, {"exact.a": 1, "exact.b": 0.1}),
    ],
)
def test_inspect_score_values(value, scores):
    assert read_log(write_eval([sample(value=value)])).outputs[0].external_scores == scores


def test_what_we_cannot_grade_keeps_its_own_verdict_or_is_reported():
    call = {"id": "c", "function": "bash", "arguments": {"cmd": "ls"}}
    messages = [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "attachment://f"},
    ]
    samples = [
        sample(target=""),
        sample(id=2, messages=messages, attachments={"f": "notes.txt"}),
        sample(id=3, target="", scores={}),
    ]
    log = read_log(write_eval(samples))
    assert [output.task.metadata["verdict_from"] for output in log.outputs] == ["exact", "exact"]
    assert our_verdict(log.outputs[1]).details["timeline"][0]["result"] == "notes.txt"
    assert "Left out 1 task" in log.notes[-1]


def test_a_secret_that_spells_a_field_name_and_half_an_emoji_do_no_harm():
    header = {"eval": HEADER["eval"] | {"model_args": {"password": "input_text"}}}
    log = read_log(write_json("log.json", header | {"samples": [sample(text="Lima \ud83d")]}))
    assert (log.outputs[0].task.input_text, log.outputs[0].response.text) == ("Capital of Peru?", "Lima ?")


def test_a_folder_counts_one_run_in_two_formats_once():
    write_eval([sample()])
    write_json("copy.json", HEADER | {"samples": [sample()]})
    write_json("rerun.json", HEADER | {"samples": [sample(text="Cusco")]})
    write_json("unrelated.json", {"a": 1})
    assert [output.repeat for output in read_log(".").outputs] == [0, 1]


def write_lm_eval(suite, rows):
    write_json(f"results_{STAMP}.json", {"results": {}, "configs": {}, "model_name": "org/m"})
    return write_jsonl(f"samples_{suite}_{STAMP}.jsonl", rows)


@pytest.mark.parametrize("path", [f"samples_gsm8k_{STAMP}.jsonl", f"results_{STAMP}.json", "."])
def test_lm_eval_filters_are_scores_of_one_output(path):
    row = {
        "doc_id": 0,
        "doc": {"question": "What is 2 + 3?"},
        "target": "2 + 3 = 5\n#### 5",
        "arguments": {"gen_args_0": {"arg_0": "Q: What is 1 + 1? A: 2\nQ: What is 2 + 3? A:", "arg_1": {}}},
        "resps": [[" The answer is 5."]],
        "metrics": ["exact_match"],
    }
    write_lm_eval("gsm8k", [row | {"filter": "strict", "exact_match": 0}, row | {"filter": "loose", "exact_match": 1}])
    (output,) = read_log(path).outputs
    assert (output.model_name, output.task.capability, output.task.expected_output) == ("org/m", "reasoning_logic", "5")
    assert output.task.input_text == "What is 2 + 3?"
    assert output.external_scores == {"exact_match,strict": 0, "exact_match,loose": 1}


@pytest.mark.parametrize(
    ("options", "target", "choices", "expected"),
    [
        (["red", "blue"], "1", ["red", "blue"], "B"),
        (["red", "blue"], "red", ["red", "blue"], "A"),
        (["A", "B"], "1", ["one", "two"], "B"),
        (["1", "0"], "1", ["1", "0"], None),
    ],
)
def test_lm_eval_log_likelihoods_become_a_choice(options, target, choices, expected):
    row = {
        "doc_id": 0,
        "doc": {"choices": ["one", "two"]},
        "target": target,
        "arguments": {f"gen_args_{n}": {"arg_0": "Which?", "arg_1": f" {text}"} for n, text in enumerate(options)},
        "resps": [],
        "filtered_resps": [["-10.5", "False"], ["-2.5", "False"]],
        "acc": 1.0,
    }
    (output,) = read_log(write_lm_eval("colours", [row])).outputs
    assert (output.response.text, output.task.expected_output) == ("B", expected)
    assert output.task.metadata == {"choices": choices} | ({} if expected else {"verdict_from": "acc"})


def promptfoo_row(assertions, **more):
    return {
        "provider": {"id": f"http://127.0.0.1/chat?key={SECRET}"},
        "prompt": {"raw": "Say: hi", "label": "Say: {{q}}"},
        "testCase": {"vars": {"q": "hi", "apiKey": SECRET}, "assert": assertions},
        "response": {"output": "hello", "cost": 0.01},
        "error": "An assertion failed",
        "success": False,
        "score": 0.5,
        "latencyMs": 70,
    } | more


def read_promptfoo(*rows):
    return read_log(write_json("out.json", {"results": {"results": rows}}))


@pytest.mark.parametrize(
    ("assertions", "kind", "answers", "metadata"),
    [
        ([("equals", "hello"), ("latency", None)], "answer_accuracy", ["hello"], {}),
        ([("contains-any", ["a", "b"])], "answer_accuracy", ["a", "b"], {}),
        (
            [("regex", "^h"), ("not-contains", "x")],
            "instruction_following",
            [],
            {"regex": "^h", "must_not_include": ["x"]},
        ),
        ([("equals", "hello"), ("javascript", "true")], "answer_accuracy", [], {"verdict_from": "pass"}),
        ([("equals", "{{answer}}")], "answer_accuracy", [], {"verdict_from": "pass"}),
    ],
)
def test_promptfoo_assertions_choose_the_grader(assertions, kind, answers, metadata):
    log = read_promptfoo(promptfoo_row([{"type": name, "value": value} for name, value in assertions]))
    (output,) = log.outputs
    assert (output.task.capability, output.task.accepted, output.task.metadata) == (kind, answers, metadata)
    assert output.external_scores == {"pass": 0, "score": 0.5}
    assert (output.response.error, output.response.cost, output.response.latency_ms) == (None, 0.01, 70)
    assert SECRET not in repr(log)


def test_promptfoo_prompts_are_systems_and_provider_errors_are_faults():
    other = promptfoo_row([], promptIdx=1, prompt={"raw": "hi", "label": "{{q}}"}, response={"error": "429"})
    outputs = read_promptfoo(promptfoo_row([]), promptfoo_row([]), other).outputs
    assert len({output.task.task_id for output in outputs}) == 1
    assert [(o.model_name[-10:], o.repeat, o.response.error) for o in outputs] == [
        ("(prompt 1)", 0, None),
        ("(prompt 1)", 1, None),
        ("(prompt 2)", 0, "429"),
    ]


def test_tau_bench_trials_are_repeats_and_a_crash_is_a_fault():
    task = {"instruction": "Cancel it", "actions": [{"name": "cancel", "kwargs": {"id": "R1"}}], "outputs": []}
    traj = [
        {"role": "system", "content": "Policy"},
        {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "cancel", "arguments": '{"id": "R1"}'}}]},
        {"role": "tool", "tool_call_id": "c", "content": "ok"},
    ]
    rows = [
        {"task_id": 0, "trial": 0, "reward": 1.0, "info": {"task": task, "user_cost": 0.1}, "traj": traj},
        {"task_id": 0, "trial": 1, "reward": 0.0, "info": {"error": "timed out"}, "traj": []},
    ]
    done, crashed = read_log(write_json("m-1-retail.json", rows)).outputs
    assert (done.model_name, done.task.task_id, done.task.metadata["verdict_from"]) == ("m-1", "retail/0", "reward")
    assert (our_verdict(done).metrics["milestones_reached"], done.response.cost) == (1, None)
    assert (crashed.task, crashed.repeat, crashed.response.error) == (done.task, 1, "timed out")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.eval", b"not a zip", "damaged archive"),
        ("a.json", b'{"eval": ', "not valid JSON"),
        ("a.json", b"[" * 100_000, "not valid JSON"),
        ("a.csv", b"question,answer", "capbench grade"),
        ("a.json", json.dumps(HEADER).encode(), "holds no sample"),
        ("a.json", json.dumps(HEADER | {"samples": [{"id": 1}]}).encode(), "'input' is missing"),
        ("a.json", json.dumps(HEADER | {"samples": [sample(scores=7)]}).encode(), "unexpected form"),
        ("results_x.json", b'{"results": {}, "configs": {}}', "--log_samples"),
        ("missing.json", None, "Check the path"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_log_is_refused_with_its_cause(name, content, message):
    if content:
        Path(name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_log(name)


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_a_corrupt_member_is_refused(compression):
    data = bytearray(Path(write_eval([sample()], compression)).read_bytes())
    data[45:60] = bytes(15)
    Path("log.eval").write_bytes(data)
    with pytest.raises(InputError, match="damaged archive"):
        read_log("log.eval")


def test_an_archive_is_measured_before_it_is_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacked"):
        read_log(write_eval([sample(text="a" * 2**21)]))


def test_the_public_logs_keep_their_scores(public_data):
    scores = {
        path.name[:15] + path.suffix: [list(output.external_scores.values()) for output in read_log(path).outputs]
        for path in (public_data / "peer_logs").glob("*/*.*")
    }
    assert len(scores) == 8
    assert scores["data_arc_sonnet.json"] == [[1.0]] * 5
    assert scores["log_formats.eva.eval"] == scores["mmlu-summary-ch.eval"] == [[0.0]]
    assert scores["samples_math_pe.jsonl"] == [[0.0]] * 10
    assert scores["promptfoo-resul.json"] == [[1, 1], [0, 0], [1, 1]]


def test_the_public_tau_bench_trials_give_the_published_pass_hat_k(public_data):
    wins = defaultdict(int)
    for output in read_log(public_data / "benchmarks" / "tau_bench").outputs:
        wins[output.task.task_id] += int(output.external_scores["reward"])
        assert our_verdict(output).details["timeline"]
    curve = [sum(comb(won, k) / comb(4, k) for won in wins.values()) / len(wins) for k in (1, 2, 3, 4)]
    assert curve == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=0.0005)


@pytest.mark.parametrize(
    ("calls", "words", "mode"),
    [
        ([("get_booking", "R1"), ("cancel", "R2")], ["Cancelled."], "wrong_outcome"),
        ([("cancel", "R1"), ("send_voucher", "R1")], ["Cancelled."], "wrong_outcome"),
        ([("get_booking", "R1")], ["I have cancelled it."], "false_success"),
        ([("transfer_to_human_agents", "R1")], [], "gave_up"),
        ([("get_booking", "R1")] * 3, ["Still looking."], "loop"),
        ([], ["Shall I go ahead?", "Yes, please. ###STOP###"], "customer_left_early"),
        ([("cancel", "R1")], ["Cancelled."], None),
    ],
)
def test_a_failed_tau_bench_trial_gets_the_failure_mode_that_its_trace_shows(calls, words, mode):
    actions = [{"name": name, "kwargs": {"id": "R1"}} for name in ("get_user", "cancel")]
    traj = [{"role": "user", "content": "Cancel R1."}]
    for name, id_ in calls:
        function = {"name": name, "arguments": json.dumps({"id": id_})}
        traj += [{"role": "assistant", "tool_calls": [{"function": function}]}, {"role": "tool", "content": "ok"}]
    traj += [{"role": role, "content": text} for role, text in zip(("assistant", "user"), words, strict=False)]
    info = {"task": {"instruction": "Cancel it", "actions": actions, "outputs": []}}
    [output] = read_log(write_json("m-airline.json", [{"task_id": 0, "reward": 0, "info": info, "traj": traj}])).outputs
    assert (failure_in_trace(output.task, output.response) or [None])[0] == mode


def test_lm_eval_results_under_a_name_of_the_users():
    for model, stamp in (("good", STAMP), ("bad", "2025-01-03T03-04-05.678")):
        write_json(f"my_run_{stamp}.json", {"results": {}, "configs": {}, "model_name": model})
        row = {"doc_id": 0, "doc": {"question": "Q?"}, "target": "good", "arguments": [["Q?", {}]], "resps": [[model]]}
        write_jsonl(f"samples_quiz_{stamp}.jsonl", [row])
    assert [(each.model_name, each.repeat) for each in read_log(".").outputs] == [("good", 0), ("bad", 0)]
    assert [each.model_name for each in read_log(f"my_run_{STAMP}.json").outputs] == ["good"]


def test_an_inspect_retry_replaces_its_samples_and_invalidated_ones_are_left_out():
    def write(name, day, samples, task_id="t1"):
        spec = HEADER["eval"] | {"task_id": task_id, "created": f"2025-01-0{day}T10:00:00+00:00"}
        write_json(name, HEADER | {"eval": spec, "samples": samples})

    write("b.json", 1, [sample(), sample(id=2, output={}, scores=None, error={"message": "429"}), sample(id=3)])
    write("a.json", 2, [sample(), sample(id=2), sample(id=3, invalidation={"author": "ann"})])
    assert [(each.task.task_id, each.repeat, each.response.error) for each in read_log(".").outputs] == [
        ("capitals/1", 0, None),
        ("capitals/2", 0, None),
    ]
    write("c.json", 3, [sample()], "another evaluation")
    assert sorted(each.repeat for each in read_log(".").outputs) == [0, 0, 1]


def test_a_custom_inspect_scorer_keeps_its_verdict(capbench):
    samples = [sample(target="names a city", scores={"has_city": {"value": "C"}})]
    capbench("import", write_eval(samples), "--run-id", "r")
    assert [(row["passed"], "imported_verdict" in row["flags"]) for row in results_of("r")] == [(True, True)]
