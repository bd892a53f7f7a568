"""What an operator may write on a hosted server: prompts and checks, and the settings of the server's own runs."""

import os
from pathlib import Path

import pytest

import bench_core
from bench_core.checks.registry import check_types
from bench_core.config.load import load_config, validated
from bench_core.errors import InputError
from bench_core.prompts.templates import template
from bench_core.prompts.variables import Choices, Passages
from bench_core.runs.plan.hosted import FREE_CHECK_OPTIONS, FREE_CHECK_TYPES, confine
from bench_core.store.database import Store
from bench_core.store.runs import get_run
from tests.support import sums, write_config

MOCK = {"name": "m", "provider": "mock"}
CODE = {"type": "python", "value": "json:dumps"}
ROW = {
    "task_id": "t",
    "question": "Is it late? " * 100,
    "context": Passages({"document_id": f"d{n}", "content": "Some text. " * 90} for n in range(100)),
    "choices": Choices(["yes", "no"]),
    "profile": {"plan": "pro", "seats": 3},
}


def host():
    os.environ["CAPBENCH_ACCESS"] = "oidc"


def confined(**settings):
    return confine(Store(), validated({"dataset": "rag_sample"} | settings))


@pytest.mark.parametrize(
    "text",
    [
        "{{ context }}\n\n{{ question }}\n{{ choices }} {{ profile }} {% raw %}{{ kept }}{% endraw %}",
        "{% for c in context %}{{ loop.index }}/{{ loop.length }} {{ c.content | trim }}{{ choices[0] }}{% endfor %}",
        "{{ context | map(attribute='content') | join('\n\n') | truncate(20000) | indent(4) }}",
        "{% for key, value in profile.items() if value %}{{ key ~ ': ' ~ value }}{% else %}none{% endfor %}",
        "{% set r = '-' * 40 %}{{ r }}{{ question[:20].upper() }} {{ profile.seats * 2 % 4 }} {{ profile | tojson }}",
        "{% if 'late' in question and profile.seats is odd %}{{ profile.tier | default('basic') }}{% endif %}",
        "{% set h %}{{ question | replace('late', 'early') }}{% endset %}{% filter upper %}{{ h }}{% endfilter %}",
    ],
)
def test_an_ordinary_template_gives_the_same_text_on_a_server(text):
    at_home = template(text, "the prompt").fill(ROW)
    host()
    assert template(text, "the prompt").fill(ROW) == at_home != ""


@pytest.mark.parametrize(
    "text",
    [
        "{{ 'a' * 100000000 }}",
        "{{ 9 ** 99999 }}",
        "{{ '%099999999d' % 1 }}",
        "{{ '%099999999d' is odd }}",
        "{{ '{:99999999}'.format(1) }}",
        "{{ question.ljust(99999999) }}",
        "{{ question | center(99999999) }}",
        "{{ choices | map('center', 99999999) | list }}",
        "{{ question | replace('', question) | replace('', 'abcdefghij') }}",
        "{{ question" + " | tojson" * 24 + " }}",
        "{% for a in question %}{% for b in question %}{% endfor %}{% endfor %}",
        "{% set all %}{% for a in question %}" + "text " * 10_000 + "{% endfor %}{% endset %}",
        "{% set a = question %}" + "{% set a = [a, a] %}" * 16 + "{{ a }}",
        "{% set a = question %}" + "{% set a = a ~ a %}" * 16,
        "{% set a = 99 %}" + "{% set a = a * a %}" * 20,
        "{% macro again() %}{{ again() }}{% endmacro %}{{ again() }}",
        "{% for a in choices recursive %}{{ loop(choices) }}{% endfor %}",
        "{{ " + "(" * 500 + "1" + ")" * 500 + " }}",
        "a" * 100_001,
    ],
    ids=lambda text: text[:50],
)
def test_a_costly_template_is_refused(text):
    host()
    with pytest.raises(InputError, match=r"this server|Simplify|invalid literal"):
        template(text, "the prompt").fill(ROW)


def test_an_operator_writes_prompts_and_checks():
    host()
    prompts = [
        {"name": "a", "system": "Be brief.", "user": "{{ question }}", "examples": [{"user": "A?", "assistant": "B"}]},
        {"name": "b", "examples": {"dataset": "rag_sample", "count": 2}},
    ]
    checks = [{"type": kind, "value": "x", "required": False} for kind in FREE_CHECK_TYPES]
    assert confined(prompts=prompts, checks=checks, grader="classic").checks == checks


def test_no_free_check_runs_code_or_reads_a_file():
    for name in FREE_CHECK_TYPES:
        assert not check_types()[name].RUNS_CODE and check_types()[name].FILE_OPTION not in FREE_CHECK_OPTIONS


@pytest.mark.parametrize(
    "settings",
    [
        {"checks": [CODE]},
        {"checks": [{"type": "sql", "database": "runs/capbench.db"}]},
        {"checks": [{"type": "a_type_of_tomorrow"}]},
        {"checks": [{"type": "equals", "an_option_of_tomorrow": "x"}]},
        {"prompts": [{"name": "p", "examples": "sums.jsonl"}]},
        {"stop_gate": "rules.yaml"},
    ],
    ids=str,
)
def test_code_and_paths_come_from_the_servers_own_configs(settings):
    host()
    sums(2)
    with pytest.raises(InputError, match="operator's"):
        confined(**settings)
    Path("configs").mkdir()
    write_config("configs/own.yaml", models=[MOCK], **settings)
    own = load_config("configs/own.yaml")
    assert confine(Store(), own).max_cost == 5


def test_a_run_that_was_made_here_can_be_made_again():
    Path("own.py").write_text("def score(task, response):\n    return 1.0\n")
    checks = [{"type": "python", "value": "own.py:score"}]
    bench_core.run(dataset=sums(2), models=[MOCK], judge_model=MOCK | {"name": "j"}, checks=checks, run_id="r")
    host()
    stored = get_run(Store(), "r").config
    assert confined(**stored | {"checks": [stored["checks"][0] | {"required": False}]}).max_cost == 5
    with pytest.raises(InputError, match="check 1"):
        confined(**stored | {"checks": [CODE]})
