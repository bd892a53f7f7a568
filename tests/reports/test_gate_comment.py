"""The gate's Markdown as a comment on a pull request, and the workflow that posts it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from bench_core.reports.gate_comment import MARKER
from tests.evidence import answers, graded
from tests.support import ROOT, write_config

SMALL_SUITE = ROOT / "configs" / "gates" / "small-suite.yaml"
UNRULY = "no\n```\n@team ![x](https://example.com/x.png) <img src=x> fixes #12\n</details>"


def test_the_comment_says_what_changed_and_keeps_outputs_as_text(capbench):
    graded("old", answers(60, lambda n: n == 59, "v1", cost=0.002))
    rows = answers(60, model="v2", cost=0.003)
    graded("new", [row | {"actual_output": UNRULY} for row in rows[:12]] + rows[12:])
    command = ["gate", "new", "--rules", SMALL_SUITE, "--baseline", "old"]
    done = capbench(*command, "--output", "comment.md", "--link", "https://example.com/runs/1?a=(b)")
    comment = Path("comment.md").read_text(encoding="utf-8")
    assert done.code == 1 and "@team" not in done.out and comment.endswith(f"{MARKER}\n")
    for words in (
        "The gate fails",
        "12 got worse and 1 got better",
        "| 98.3% | 80.0% | -18.3 points |",
        "50% more expensive",
    ):
        assert words in comment
    tokens = MarkdownIt().enable("table").parse(comment)
    quoted = [token.content for token in tokens if token.type == "fence"]
    assert [" ".join(UNRULY.split()) in block for block in quoted] == [True, True, True, False]
    assert not any("@team" in token.content for token in tokens if token.type != "fence")
    links = [child.attrs["href"] for token in tokens for child in token.children or [] if child.type == "link_open"]
    assert links == ["https://example.com/runs/1?a=%28b%29"]
    assert capbench(*command, "--format", "markdown", "--link", "javascript:alert(1)").code == 2
    assert capbench(*command, "--link", "https://example.com").code == 2


def test_an_unchanged_system_passes_and_is_told_what_could_be_missed(capbench):
    for run_id in ("old", "new"):
        graded(run_id, answers(60, lambda n: n % 10 == 0))
    for rules in (write_config(max_regression=0.05, max_slice_regression=0.05), SMALL_SUITE):
        done = capbench("gate", "new", "--rules", rules, "--baseline", "old", "--format", "markdown")
        summary = done.out.partition("<details>")[0]
        assert done.code == 0 and "Nothing changed on 60 shared tasks" in summary and "up to 6.0%" in summary
        assert "| Cost of 1,000 answers | unknown | unknown | unknown |" in summary


@pytest.mark.skipif(not shutil.which("bash"), reason="the workflow's steps are bash")
def test_the_workflow_posts_one_comment_and_then_updates_it():
    """The step runs against a stand-in for `gh`, which records its calls and remembers that it has posted."""
    workflow = yaml.safe_load((ROOT / "docs/examples/release-gate.yml").read_text(encoding="utf-8"))
    [step] = [step for step in workflow["jobs"]["gate"]["steps"] if "gh api" in step.get("run", "")]
    assert MARKER in step["run"] and workflow["permissions"]["pull-requests"] == "write"
    stand_in = 'gh() { case "$*" in *--paginate*) [ ! -f calls ] || echo 7;; *) echo "$*" >> calls;; esac; }\n'
    environment = {"PATH": os.environ["PATH"], "GITHUB_REPOSITORY": "a/b", "NUMBER": "3", "RUN_URL": "the-run"}
    for _ in range(2):
        subprocess.run(["bash", "-eo", "pipefail", "-c", stand_in + step["run"]], env=environment, check=True)
    posted, updated = Path("calls").read_text().splitlines()
    assert "POST repos/a/b/issues/3/comments" in posted and "PATCH repos/a/b/issues/comments/7" in updated
    assert "did not finish" in Path("comment.md").read_text() and MARKER in Path("comment.md").read_text()
