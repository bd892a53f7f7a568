import json
import zipfile
from pathlib import Path

import pytest

from bench_core import library
from bench_core.config.sending import Sender
from bench_core.errors import InputError
from bench_core.reports.bundle.read import import_bundle, is_bundle
from bench_core.reports.bundle.verify import verify_bundle
from bench_core.reports.bundle.write import MEMBERS, write_bundle
from bench_core.schema import Response
from bench_core.store.database import Store
from bench_core.store.responses import Answer, JudgeReply, insert_answers, insert_judge_calls
from bench_core.store.reuse import Reuse, other_judge_reply
from bench_core.store.runs import list_runs
from bench_core.store.tables import now
from tests.evidence import answers, graded, members, repack, rewrite
from tests.reviewing import label
from tests.support import ROOT, sums, write_config

BUNDLE = Path("evidence.zip")


@pytest.fixture
def bundled(capbench):
    graded("run", answers(12, lambda n: n < 6))
    label(("run", "Assistant", "t0", 0), True)
    rules = write_config(min_pass_rate=0.95)
    return capbench("bundle", "run", "--output", BUNDLE, "--rules", rules, "--json").json()["manifest_sha256"]


def problems():
    return "\n".join(verify_bundle(BUNDLE).problems)


def test_an_intact_bundle_verifies_and_says_what_that_proves(capbench, bundled):
    plain = capbench("verify", BUNDLE)
    assert plain.code == 0
    assert "12 of its results" in plain.out and "consistency, not origin" in plain.out and "1 review" in plain.out
    assert capbench("verify", BUNDLE, "--digest", bundled, "--json").json()["trusted"]
    assert capbench("verify", BUNDLE, "--digest", "0" * 64).code == 1
    assert capbench("verify", "outputs.jsonl").code == capbench("verify", "absent.zip").code == 2
    repack(BUNDLE, members(BUNDLE))
    assert problems() == ""


def test_a_gate_whose_sentence_has_a_note_about_the_run_verifies(capbench):
    graded("run", [row | {"origin": "model-written"} for row in answers(3)])
    capbench("bundle", "run", "--output", BUNDLE, "--rules", write_config(min_pass_rate=0.95))
    assert "Model-written" in json.loads(members(BUNDLE)["scorecard.json"])["gate"]["sentence"]
    assert problems() == ""


def test_a_changed_missing_or_extra_member_is_named(capbench, bundled):
    files = members(BUNDLE)
    for name, content in files.items():
        for changed in (content[:-1] + b" ", content[:40] + b"\x00" + content[41:]):
            repack(BUNDLE, files | {name: changed})
            assert f"{name}: changed" in problems()
        repack(BUNDLE, {other: files[other] for other in files if other != name})
        assert problems() == f"{name}: missing."
    repack(BUNDLE, files | {"../notes.txt": b"hello"})
    refused = capbench("verify", BUNDLE)
    assert refused.code == 1 and "../notes.txt: not in the manifest" in refused.out


def test_no_stored_byte_can_change_unnoticed(bundled):
    """Every header and the zip's end byte by byte; the rest at intervals."""
    original = BUNDLE.read_bytes()
    with zipfile.ZipFile(BUNDLE) as archive:
        owners = {entry.header_offset: entry.filename for entry in archive.infolist()} | {archive.start_dir: ""}
        end = len(original) - len(archive.comment)
    headers = [start + offset for start in list(owners)[:2] + list(owners)[-2:] for offset in range(64)]
    for position in sorted({*headers, *range(0, len(original), 61), *range(end - 22, end + 16), len(original) - 1}):
        BUNDLE.write_bytes(original[:position] + bytes([original[position] ^ 0x81]) + original[position + 1 :])
        owner = owners[max(start for start in owners if start <= position)]
        assert owner in (found := problems()) and found, position
    BUNDLE.write_bytes(original + b"x")
    assert problems()
    BUNDLE.write_bytes(original[:-900])
    assert problems()


@pytest.mark.parametrize(
    ("name", "change", "problem"),
    [
        ("results.jsonl", lambda rows: rows[1]["result"].update(passed=True, score=1.0), "results.jsonl: task 't1'"),
        ("results.jsonl", lambda rows: rows[1]["result"].update(scorer_version="x@0"), "scorer_version is"),
        ("results.jsonl", lambda rows: rows[1]["result"]["metrics"].update(token_f1=0.9), "metric token_f1 is 0.9"),
        ("results.jsonl", lambda rows: rows[1]["result"]["flags"].append("hedged"), "flags is"),
        ("results.jsonl", lambda rows: rows[1].update(response_line=9), "results.jsonl, line 2"),
        ("results.jsonl", lambda rows: rows[1]["result"].update(score=None), "results.jsonl, line 2"),
        ("results.jsonl", lambda rows: rows.pop(1), "have no result"),
        ("responses.jsonl", lambda rows: rows[1]["response"].update(text="1001"), "results.jsonl: task 't1'"),
        ("responses.jsonl", lambda rows: rows[1]["response"].update(input_tokens=10**30), "cannot be stored"),
        ("tasks.jsonl", lambda rows: rows[1]["task"].update(category="easy"), "tasks.jsonl: the tasks"),
        ("reviews.jsonl", list.clear, "scorecard.json"),
        ("scorecard.json", lambda card: card["overall"][0].update(pass_rate=0.99), "overall[0].pass_rate is 0.99"),
        ("scorecard.json", lambda card: card["gate"].update(verdict="pass"), "gate.verdict"),
        ("scorecard.json", lambda card: card.update(capbench="0", gate=card["gate"] | {"verdict": "pass"}), "gate."),
        ("scorecard.json", lambda card: card["verdict"].update(headline="All is well."), "verdict.headline"),
        ("run.json", lambda run: run.update(run_id="../outside"), "run_id"),
        ("run.json", lambda run: run.update(spec={}), "run.json"),
    ],
)
def test_a_change_with_a_rewritten_manifest_is_caught(bundled, name, change, problem):
    rewrite(BUNDLE, name, change)
    assert problem in problems()


def test_a_reworded_report_is_caught(bundled):
    files = members(BUNDLE)
    repack(BUNDLE, files | {"report.html": files["report.html"].replace(b"gate fails", b"gate passes")}, rehash=True)
    assert problems().startswith("report.html")


def test_oversized_and_newer_bundles_are_refused(bundled, monkeypatch):
    files = members(BUNDLE)
    repack(BUNDLE, files | {"manifest.json": files["manifest.json"].replace(b'"format": 3', b'"format": 4')})
    with pytest.raises(InputError, match="newer format"):
        verify_bundle(BUNDLE)
    monkeypatch.setattr("bench_core.reports.bundle.sealed_zip.MAX_UNPACKED_BYTES", 1000)
    assert "too large for a bundle" in problems()
    with pytest.raises(InputError, match="past what a bundle may hold"):
        write_bundle(Store(), "run", Path("big.zip"))
    assert not list(Path().glob("*big*")) + list(Path().glob(".*partial"))


def test_import_brings_the_whole_trail_and_can_be_bundled_again(bundled):
    other = Store("other")
    assert is_bundle(BUNDLE) and not is_bundle("outputs.jsonl") and not is_bundle(".")
    run = import_bundle(other, BUNDLE)
    assert (run.run_id, run.kind, run.status, run.done) == ("run", "import", "complete", 12)
    assert library.load_results("run", workspace="other").equals(library.load_results("run"))
    assert json.loads(Path("other/run/results.json").read_text())[0]["review_passed"]
    assert import_bundle(other, BUNDLE).run_id == "run-2"
    write_bundle(other, "run-2", Path("again.zip"))
    assert verify_bundle("again.zip").problems == []
    assert all(members("again.zip")[name] == members(BUNDLE)[name] for name in MEMBERS if name.endswith(".jsonl"))
    rewrite(BUNDLE, "reviews.jsonl", lambda rows: rows[0].update(source="nobody"))
    with pytest.raises(InputError, match=r"reviews\.jsonl, line 1"):
        import_bundle(other, BUNDLE)
    assert len(list_runs(other)) == 2


def test_superseded_faults_and_judge_calls_travel_but_are_never_reused():
    graded("run", answers(2))
    with Store().write() as connection:
        insert_answers(connection, "run", [Answer("Assistant", "t0", 0, Response(error="HTTP 500"), "a-call")])
        insert_judge_calls(connection, "run", [JudgeReply("a-judge-call", "a:b", Response(text="fine"), now())])
    write_bundle(Store(), "run", BUNDLE)
    import_bundle(Store("other"), BUNDLE)
    write_bundle(Store("other"), "run", Path("again.zip"))
    files = members("again.zip")
    assert b"HTTP 500" in files["responses.jsonl"] and b"fine" in files["judge_calls.jsonl"]
    wanted = "a-judge-call", Sender("a", "b"), Reuse(days=1, runs=None)
    assert other_judge_reply(Store(), *wanted) and other_judge_reply(Store("other"), *wanted) is None


def test_a_bundles_config_runs_no_code_calls_nobody_and_writes_nowhere(capbench, provider):
    server = provider()
    Path("mine.py").write_text("open('imported.txt', 'w').close()\ndef score(task, response):\n    return 1.0\n")
    model = {"name": "m", "provider": "openai_compatible", "model": "m", "api_base": server.url}
    settings = {"dataset": sums(3), "models": [model], "run_id": "run"}
    library.run(settings | {"grader": "mine.py:score", "output_dir": "elsewhere"})
    write_bundle(Store(), "run", BUNDLE)
    Path("elsewhere").rename("moved")
    Path("mine.py").rename("theirs.py")
    files = members(BUNDLE)
    repack(BUNDLE, {name: content.replace(b"mine.py", b"theirs.py") for name, content in files.items()}, rehash=True)
    Path("imported.txt").unlink()
    calls = len(server.requests)

    found = verify_bundle(BUNDLE)
    assert (found.problems, found.recomputed) == ([], 0)
    assert "3 results: a scorer of the operator's own" in found.not_recomputed[0]
    run = import_bundle(Store("other"), BUNDLE)
    assert run.spec.imported.config["grader"].endswith("theirs.py:score")
    assert "theirs" not in json.dumps(run.config) and server.url not in json.dumps(run.config)
    for command in ("resume", "rescore", "report"):
        assert capbench(command, "run", "--workspace", "other").code == 0
    assert not Path("imported.txt").exists() and not Path("elsewhere").exists()
    assert len(server.requests) == calls
    library.run(settings, workspace="other")
    assert len(server.requests) == 2 * calls


@pytest.mark.parametrize("config", ["core_demo.yaml", "agents_demo.yaml"])
def test_every_score_of_a_demo_run_recomputes(config):
    run = library.run(ROOT / "configs" / config, sample_size=7, output_dir=str(Path("out").resolve()))
    write_bundle(Store(), run.run_id, BUNDLE)
    found = verify_bundle(BUNDLE)
    assert (found.problems, found.recomputed) == ([], run.total)
