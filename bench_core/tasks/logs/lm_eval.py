"""lm-evaluation-harness: the `samples_*.jsonl` files of `--log_samples`, with the `results_*.json` beside them.

A choice by log-likelihood is read as `acc` reads it, without the correction for length that `acc_norm` makes.
"""

import re
from ast import literal_eval
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from bench_core.errors import InputError
from bench_core.schema import RecordedOutput, Response, Task
from bench_core.tasks.logs.common import (
    ImportedLog,
    as_text,
    benchmark_task,
    left_to_source,
    number,
    parse_json,
    read_bytes,
    secrets_in,
)

TOOL = "lm-evaluation-harness"
_SAMPLES_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")
_LETTERED = re.compile(r"^ *\(?([A-Z])[.)] +(.+)", re.MULTILINE)
_QUESTION_FIELDS = ("question", "problem", "prompt", "input", "query")

Request = tuple[str, Any]
"""A prompt, and either the settings to generate with or the continuation whose likelihood is asked for."""


def recognises_results(document: Any) -> bool:
    return isinstance(document, dict) and "results" in document and ("configs" in document or "n-shot" in document)


def recognises_samples(rows: Any) -> bool:
    return isinstance(rows, list) and isinstance(next(iter(rows), None), dict) and {"doc_id", "resps"} <= rows[0].keys()


def samples_of(results: Path) -> list[Path]:
    stamp = results.stem.rpartition("_")[2]
    files = sorted(file for file in results.parent.glob("samples_*.jsonl") if file.stem.endswith(f"_{stamp}"))
    if not files:
        raise InputError(f"{results.name} holds only totals, and has no samples file beside it. Use --log_samples.")
    return files


def read_samples(rows: list[dict[str, Any]], path: Path) -> ImportedLog:
    named = _SAMPLES_NAME.fullmatch(path.name)
    suite = named[1] if named else path.stem
    results = _results_beside(path, named[2]) if named else {}
    model = results.get("model_name") or results.get("config", {}).get("model") or path.resolve().parent.name
    log = ImportedLog(TOOL, f"lm-eval-{suite}", [], secrets=set(secrets_in(results.get("config"))))
    if not results:
        log.notes.append(f"There is no results file beside {path.name}, so the model is named after the folder.")

    # A document has one row for each filter, all with the same response.
    outputs: dict[Any, RecordedOutput] = {}
    for row in rows:
        if row["doc_id"] not in outputs:
            task, response = _sample(row, suite)
            outputs[row["doc_id"]] = RecordedOutput(task, model, response)
        outputs[row["doc_id"]].external_scores |= _scores(row)
    log.outputs = list(outputs.values())
    if not _generates(_requests(rows[0])):
        log.notes.append(f"{suite} was scored by log-likelihood: the output shown is the likeliest option.")
    elif len(rows[0]["resps"][0]) > 1:
        log.notes.append(f"{suite} has several generations a document under one score; the first is graded.")
    return log


def _results_beside(samples: Path, stamp: str) -> dict[str, Any]:
    """The file is `results_<stamp>.json`, or `<name>_<stamp>.json` after `--output_path <name>.json`."""
    for file in sorted(samples.parent.glob(f"*_{stamp}.json")):
        document: dict[str, Any] = parse_json(read_bytes(file), file.name)
        if recognises_results(document):
            return document
    return {}


def _requests(row: dict[str, Any]) -> list[Request]:
    arguments = row["arguments"]
    pairs = [list(each.values()) for each in arguments.values()] if isinstance(arguments, dict) else arguments
    return [(as_text(pair[0]), pair[1] if len(pair) > 1 else "") for pair in pairs]


def _generates(requests: list[Request]) -> bool:
    return isinstance(requests[0][1], dict)


def _sample(row: dict[str, Any], suite: str) -> tuple[Task, Response]:
    requests, fields = _requests(row), row.get("doc") or {}
    prompt = requests[0][0]
    # The prompt may hold few-shot examples, which are not this question.
    question = next(
        (fields[key] for key in _QUESTION_FIELDS if fields.get(key) and isinstance(fields[key], str)), prompt
    )
    task_id, sent = f"{suite}/{row['doc_id']}", [{"role": "user", "content": prompt}]
    if _generates(requests):
        answers, choices = _targets(row["target"]), _offered(fields, prompt, question)
        letter = answers[0].strip("() ") if len(answers) == 1 else None
        if letter in list(ascii_uppercase[: len(choices)]):
            task = benchmark_task(task_id, suite, question, [str(letter)], choices, fields)
        else:
            task = benchmark_task(task_id, suite, question, answers, [], fields)
        return task, Response(text=as_text(row["resps"][0][0]), sent=sent)

    # Requests with no prompt are there to normalise by, and are not options.
    asked = [place for place, (context, _) in enumerate(requests) if context] or [0]
    options = [as_text(requests[place][1]).strip() for place in asked]
    if not 2 <= len(options) <= len(ascii_uppercase):
        task = benchmark_task(task_id, suite, question, _targets(row["target"]), [], fields)
        return left_to_source(task), Response(sent=sent)
    chosen = max(range(len(asked)), key=lambda option: float(row["filtered_resps"][asked[option]][0]))
    right = _right_option(as_text(row["target"]).strip(), options)
    if len(set(options)) == 1:
        # As in WinoGrande: the options are different openings to one ending.
        options, right = [requests[place][0][-200:] for place in asked], None
    choices = _option_texts(options, fields)
    task = benchmark_task(task_id, suite, question, [] if right is None else [ascii_uppercase[right]], choices, fields)
    # TruthfulQA's MC2 scores the probability given to all true options, not a choice.
    gradable = right is not None and not suite.endswith("mc2")
    return task if gradable else left_to_source(task), Response(text=ascii_uppercase[chosen], sent=sent)


def _offered(fields: dict[str, Any], prompt: str, question: str) -> list[str]:
    """The options as the prompt lettered them, which may be another order than the document's."""
    lettered = _LETTERED.findall(prompt.replace("\\n", "\n").rpartition(question[-80:])[2])
    if len(lettered) > 1 and ascii_uppercase.startswith("".join(letter for letter, _ in lettered)):
        return [text.strip() for _, text in lettered]
    listed = fields.get("options") or fields.get("choices")
    listed = listed.get("text") if isinstance(listed, dict) else listed
    return list(map(as_text, listed)) if isinstance(listed, list) else []


def _targets(target: Any) -> list[str]:
    """A list of aliases is logged as Python prints it."""
    if isinstance(target, str) and target.startswith(("['", '["')) and len(target) < 100_000:
        try:
            target = literal_eval(target)
        except (ValueError, SyntaxError, MemoryError, RecursionError):
            return [target]
    return [as_text(each) for each in (target if isinstance(target, list) else [target])]


def _right_option(target: str, options: list[str]) -> int | None:
    """The target is an option's position or its text. None if it is neither, or could be two different ones."""
    found = {place for place, option in enumerate(options) if target in (option, str(place))}
    return found.pop() if len(found) == 1 else None


def _option_texts(options: list[str], fields: dict[str, Any]) -> list[str]:
    """Where the continuations are only letters, as in MMLU, the texts are in the document."""
    texts = fields.get("choices")
    lettered = [option.strip("()") for option in options] == list(ascii_uppercase[: len(options)])
    return (
        [as_text(text) for text in texts]
        if lettered and isinstance(texts, list) and len(texts) == len(options)
        else options
    )


def _scores(row: dict[str, Any]) -> dict[str, float]:
    """Named as in the results file. Lists of numbers are the inputs of a corpus metric, not a sample's score."""
    suffix = "" if row.get("filter", "none") == "none" else f",{row['filter']}"
    scores = {}
    for name in row.get("metrics") or [key for key in row if key not in ("doc_id", "target")]:
        value = row.get(name)
        if isinstance(value, list) and value and all(isinstance(each, bool) for each in value):
            value = sum(value) / len(value)
        if (score := number(value)) is not None:
            scores[name + suffix] = score
    return scores
