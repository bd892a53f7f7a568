"""Each mistake exits 2 with one message that names it, before any call and before any run is stored."""

from pathlib import Path

import pytest

from bench_core.cli.terminal import secrets_hidden
from tests.support import sums

GOOD = """\
dataset: sums.jsonl
models:
  - name: m
    provider: openai_compatible
    model: m
    api_base: URL
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GOOD + "concurency: 4\n", ["config.yaml", "'concurency'", "Did you mean 'concurrency'"]),
        (GOOD + "    temprature: 0\n", ["models[0]", "Did you mean 'temperature'"]),
        (GOOD + "pass_thresholds: {truthfullness: 0.5}\n", ["Did you mean 'truthfulness'"]),
        (GOOD + "default_pass_threshold: 70\n", ["default_pass_threshold", "less than or equal to 1"]),
        (GOOD + "notes: [unclosed\n", ["config.yaml", "line"]),
        (GOOD + "dataset: other.jsonl\n", ["dataset", "line"]),
        (GOOD + "run_id: ../up\n", ["run_id"]),
        (GOOD + "    api_key_env: MY_PROVIDER_KEY\n", ["MY_PROVIDER_KEY", ".env"]),
        (GOOD + "    api_key_env: sk-abcdef-123456\n", ["not its value"]),
        (GOOD + "    api_key: sk-abcdef-123456\n", ["Did you mean 'api_key_env'"]),
        (GOOD + "    system_prompt: ${OPENAI_API_KEY}\n", ["looks like a secret"]),
        (GOOD + "  - {name: paid, provider: openai, model: gpt-4o}\n", ["'paid'", "OPENAI_API_KEY"]),
        (GOOD + "  - {name: m, provider: mock}\n", ["two models are named 'm'"]),
        (GOOD + "  - {name: x, provider: opnai}\n", ["models[1].provider", "'openai'"]),
        (GOOD + "scorers: missing.py:f\n", ["missing.py"]),
        (GOOD.replace("model: m", "model: ${NOT_SET}"), ["NOT_SET"]),
        (GOOD.replace("URL", "http://me:sk-abcdef-123456@127.0.0.1/v1"), ["credentials"]),
        (GOOD.replace("sums.jsonl", "gone.jsonl"), ["gone.jsonl"]),
        (GOOD.replace("sums.jsonl", "empty.jsonl"), ["empty.jsonl"]),
        ("dataset: sums.jsonl\n", ["no models"]),
        ("- a\n- b\n", ["config.yaml", "key: value"]),
        ("", ["config.yaml"]),
    ],
)
def test_a_bad_config(provider, capbench, text, expected):
    server = provider()
    sums(2)
    Path("empty.jsonl").touch()
    Path("config.yaml").write_text(text.replace("URL", server.url))

    done = capbench("run", "config.yaml", "--json")
    assert (done.code, done.out) == (2, "")
    assert done.err.count("error:") == 1 and "sk-abcdef" not in done.err
    assert [part for part in expected if part not in done.err] == []
    assert not server.requests and capbench("runs", "--json").json() == []


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["run", "gone.yaml"], "gone.yaml"),
        (["run", "."], "cannot read"),
        (["grade", "gone.csv"], "gone.csv"),
        (["resume", "nope"], "no run 'nope'"),
        (["compare", "a", "b"], "no run 'a'"),
        (["runs", "--workspace", "file"], "cannot use this as the workspace"),
    ],
)
def test_a_bad_argument(capbench, arguments, expected):
    Path("file").touch()
    done = capbench(*arguments)
    assert done.code == 2 and expected in done.err


def test_paths_resolve_against_the_config_before_the_working_directory(capbench):
    Path("project").mkdir()
    sums(1)
    sums(3, "project/sums.jsonl")
    Path("project/c.yaml").write_text("dataset: sums.jsonl\nmodels: [{name: m, provider: mock}]", encoding="utf-16")
    assert capbench("run", "project/c.yaml", "--json").json()["total"] == 3
    Path("project/sums.jsonl").unlink()
    assert capbench("run", "project/c.yaml", "--json").json()["total"] == 1


def test_a_crash_is_not_taken_for_a_failed_gate(capsys):
    with pytest.raises(SystemExit) as ended, secrets_hidden():
        raise ZeroDivisionError
    assert ended.value.code == 3 and "ZeroDivisionError" in capsys.readouterr().err
