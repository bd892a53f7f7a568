"""Reasoning, instructions, tool calls and code: GSM8K, BIG-Bench Hard, IFEval, BFCL and HumanEval."""

import re
from collections.abc import Iterator
from pathlib import Path

from bench_core.schema import Task
from bench_core.tasks.bfcl import bfcl_task
from bench_core.tasks.registry.entry import Entry, Public
from bench_core.tasks.registry.originals import records

_BBH_TASKS = """
    boolean_expressions causal_judgement date_understanding disambiguation_qa dyck_languages formal_fallacies
    geometric_shapes hyperbaton logical_deduction_five_objects logical_deduction_seven_objects
    logical_deduction_three_objects movie_recommendation multistep_arithmetic_two navigate object_counting
    penguins_in_a_table reasoning_about_colored_objects ruin_names salient_translation_error_detection snarks
    sports_understanding temporal_sequences tracking_shuffled_objects_five_objects
    tracking_shuffled_objects_seven_objects tracking_shuffled_objects_three_objects web_of_lies word_sorting
"""
_BFCL_ANSWERED = ("simple", "multiple", "parallel", "parallel_multiple")
_BFCL_FILES = (
    *(f"{folder}BFCL_v3_{category}.json" for category in _BFCL_ANSWERED for folder in ("", "possible_answer/")),
    "BFCL_v3_irrelevance.json",
)


def _gsm8k(files: list[Path]) -> Iterator[Task]:
    for number, row in enumerate(records(files)):
        working, answer = row["answer"].rsplit("####", 1)
        yield Task(
            task_id=f"gsm8k-{number}",
            capability="reasoning_logic",
            input_text=row["question"],
            expected_output=answer.strip(),
            category="arithmetic",
            metadata={"steps": len(working.strip().splitlines())},
        )


def _bbh(files: list[Path]) -> Iterator[Task]:
    for path in files:
        name = path.parent.name if path.suffix == ".parquet" else path.stem
        for number, row in enumerate(records([path], "examples")):
            yield Task(
                task_id=f"bbh-{name}-{number}",
                capability="reasoning_logic",
                input_text=row["input"],
                expected_output=row["target"],
                category=name,
            )


def _ifeval(files: list[Path]) -> Iterator[Task]:
    for row in records(files):
        # The hub's copy gives each instruction every argument, as null.
        arguments = [{name: value for name, value in given.items() if value is not None} for given in row["kwargs"]]
        yield Task(
            task_id=f"ifeval-{row['key']}",
            capability="instruction_following",
            input_text=row["prompt"],
            category=row["instruction_id_list"][0].partition(":")[0],
            metadata={"instruction_id_list": row["instruction_id_list"], "kwargs": arguments},
        )


def _bfcl(files: list[Path]) -> Iterator[Task]:
    for path in sorted(files):
        if path.parent.name == "possible_answer":
            continue
        category = re.sub(r"^BFCL_v\d+_|_python$", "", path.stem)
        answered = category in _BFCL_ANSWERED
        answers = {row["id"]: row for row in records([path.parent / "possible_answer" / path.name] if answered else [])}
        for row in records([path]):
            yield bfcl_task(row, answers[row["id"]] if answered else None, category)


def _humaneval(files: list[Path]) -> Iterator[Task]:
    for row in records(files):
        yield Task(
            task_id=row["task_id"],
            input_text=row["prompt"].strip(),
            expected_output=(row["prompt"] + row["canonical_solution"]).strip(),
            category="code",
            test=row["test"].strip(),
            entry_point=row["entry_point"],
        )


ENTRIES = (
    Entry(
        key="gsm8k",
        title="GSM8K, test split: school arithmetic in words",
        capability="reasoning_logic",
        task_format="word_problem",
        scoring_profile="final_answer",
        reference_shape="number",
        licence="MIT",
        citation="Cobbe et al. 2021, Training Verifiers to Solve Math Word Problems",
        caveats="Probably in training data, and strong models are near its ceiling. Compare with generated_reasoning.",
        source=Public((("openai/gsm8k", "main/test-00000-of-00001.parquet"),), "gsm8k", (r"test\.jsonl",), _gsm8k),
    ),
    Entry(
        key="bbh",
        title="BIG-Bench Hard: logic, dates, tracking and other puzzles",
        capability="reasoning_logic",
        task_format="puzzle",
        scoring_profile="final_answer",
        reference_shape="option_label_or_short_answer",
        licence="MIT",
        citation="Suzgun et al. 2022, Challenging BIG-Bench Tasks and Whether Chain-of-Thought Can Solve Them",
        caveats="Asked zero-shot, unlike the paper. Chance differs by category, and is 50% in several.",
        source=Public(
            tuple(("lukaemon/bbh", f"{name}/test-00000-of-00001.parquet") for name in _BBH_TASKS.split()),
            "bbh",
            (rf"(?:{'|'.join(_BBH_TASKS.split())})\.json",),
            _bbh,
        ),
    ),
    Entry(
        key="ifeval",
        title="IFEval: instructions that a program can check",
        capability="instruction_following",
        task_format="prompt_with_constraints",
        scoring_profile="constraints",
        reference_shape="constraints",
        licence="CC BY 4.0; Apache-2.0 on the hub",
        citation="Zhou et al. 2023, Instruction-Following Evaluation for Large Language Models",
        caveats="Checks form, not whether the content is good. It has no reference answers.",
        source=Public((("google/IFEval", "ifeval_input_data.jsonl"),), "ifeval", (r"input_data\.jsonl",), _ifeval),
    ),
    Entry(
        key="bfcl",
        title="Berkeley Function Calling Leaderboard: single-turn Python categories",
        capability="tool_use",
        task_format="request_with_tools",
        scoring_profile="tool_calls",
        reference_shape="expected_calls",
        licence="Apache-2.0",
        citation="Patil et al. 2025, The Berkeley Function Calling Leaderboard",
        caveats="Calls are compared, not run. The hub has version 3; a folder may hold version 3 or 4.",
        source=Public(
            tuple(("gorilla-llm/Berkeley-Function-Calling-Leaderboard", name) for name in _BFCL_FILES),
            "bfcl",
            tuple(rf"BFCL_v{n}_(?:{'|'.join(_BFCL_ANSWERED)}|simple_python|irrelevance)\.json" for n in (4, 3)),
            _bfcl,
        ),
    ),
    Entry(
        key="humaneval",
        title="HumanEval: Python functions, run against their tests",
        capability="answer_accuracy",
        task_format="function_head",
        scoring_profile="tests",
        reference_shape="code",
        licence="MIT",
        citation="Chen et al. 2021, Evaluating Large Language Models Trained on Code",
        caveats="Probably in training data, and its few tests let some wrong solutions pass. It needs bubblewrap.",
        source=Public(
            (("openai/openai_humaneval", "openai_humaneval/test-00000-of-00001.parquet"),),
            "humaneval",
            (r"HumanEval\.jsonl\.gz", r"HumanEval\.jsonl"),
            _humaneval,
        ),
    ),
)
