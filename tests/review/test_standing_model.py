"""Whatever is done to a run, in whatever order, the verdict that stands is the one that a simple model gives."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import bench_core
from bench_core.errors import InputError
from bench_core.query.frames import frame
from bench_core.review.labels import count_lapsed
from bench_core.review.opinions import review_with_judge
from bench_core.review.references import Correction, correct_reference
from bench_core.runs.execute.watcher import Watcher
from bench_core.runs.rescoring import rescore
from bench_core.store.database import Store
from tests.evidence import graded
from tests.reviewing import label, undo

ANSWERS = {"t0": "7", "t1": "8", "t2": "It is 7"}
WHOLE = "the whole result"


@dataclass
class Given:
    task: str
    about: tuple
    passed: bool
    by: str
    queue: str | None = None


@dataclass
class Model:
    """The rules of the manual, written without any of the product's code."""

    references: dict = field(default_factory=lambda: dict.fromkeys(ANSWERS, "7"))
    checks: dict = field(default_factory=lambda: {"default": {"type": "default", "required": True}})
    labels: list = field(default_factory=list)
    opinions: list = field(default_factory=list)

    @property
    def required(self):
        return [name for name, check in self.checks.items() if check["required"]]

    def about(self, task, name):
        """Return all that a reviewer of this check, or of the whole result, is shown of the standard."""
        names = self.required if name == WHOLE else [name]
        return self.references[task], {each: self.checks[each].get("value") for each in names}

    def graded(self, task, name):
        answer, check = ANSWERS[task], self.checks[name]
        if check["type"] == "max_words":
            return len(answer.split()) <= check["value"]
        if check["type"] == "contains":
            return check["value"] in answer
        return answer.split()[-1] == self.references[task]

    def stands(self, task, name):
        for verdicts in (self.labels, self.opinions):
            for given in reversed(verdicts):
                if (given.task, given.about) == (task, self.about(task, name)):
                    return given.passed
        if name == WHOLE:
            return all(self.stands(task, each) for each in self.required)
        return self.graded(task, name)

    def lapsed(self):
        return sum(
            all(given.about != self.about(given.task, name) for name in (WHOLE, *self.checks)) for given in self.labels
        )


class Cancelled(Watcher):
    def is_cancelled(self):
        return True


class Steps:
    """Each step does one thing to the stored run, and the same to the model."""

    def __init__(self, chance, judge):
        self.chance, self.judge, self.model, self.store = chance, judge, Model(), Store()

    def _task(self):
        return self.chance.choice(list(ANSWERS))

    def _place(self):
        """Draw a reviewer, a queue and what they review."""
        choices = (["Ann", "Bo"], ["audit", "task"], [WHOLE, *self.model.checks])
        return [self.chance.choice(each) for each in choices]

    def _written(self):
        return [check | {"name": name} for name, check in self.model.checks.items()]

    def label(self):
        task, passed, (who, queue, name) = self._task(), self.chance.random() < 0.5, self._place()
        note = str(self.chance.random())  # So that it is never taken for a double click.
        label(("r", "m", task, 0), passed, queue, who, None if name == WHOLE else name, note)
        self.model.labels.append(Given(task, self.model.about(task, name), passed, who, queue))

    def undo(self):
        who, queue, name = self._place()
        undo("r", queue, who, None if name == WHOLE else name)
        for place, given in reversed(list(enumerate(self.model.labels))):
            if (given.by, given.queue, given.about) == (who, queue, self.model.about(given.task, name)):
                del self.model.labels[place]
                break

    def second_opinion(self):
        if self.model.required != ["default"]:
            return
        task, passed = self._task(), self.chance.random() < 0.5
        self.judge.reply = lambda _: f'{{"score": {int(passed)}}}'
        name = f"j{len(self.model.opinions)}"  # Another judge each time, so that no stored reply is used.
        review_with_judge(self.store, "r", [("r", "m", task, 0)], judge_model=self.judge.model(name))
        self.model.opinions.append(Given(task, self.model.about(task, WHOLE), passed, name))

    def rescore(self):
        rescore(self.store, "r", default_pass_threshold=self.chance.choice([0.5, 0.6]))

    def correct(self):
        task = self._task()
        reference = "8" if self.model.references[task] == "7" else "7"
        correct_reference(self.store, Correction("r", task, [reference], "Ann", "It was wrong."))
        self.model.references[task] = reference

    def change_checks(self):
        name, kind, values = self.chance.choice([("short", "max_words", [1, 3]), ("says", "contains", ["7", "8"])])
        if name in self.model.checks and self.chance.random() < 0.5:
            del self.model.checks[name]
        else:
            is_required = self.chance.random() < 0.7
            self.model.checks[name] = {"type": kind, "value": self.chance.choice(values), "required": is_required}
        rescore(self.store, "r", checks=self._written())

    def failing_job(self):
        self.judge.reply = lambda _: (401, {})
        judge, tone = self.judge.model("refusing"), {"name": "tone", "type": "rubric", "value": "It is warm."}
        broken = {"name": "broken", "type": "python", "value": "broken.py:score"}
        correction = Correction("r", self._task(), ["9"], "Ann", "It was wrong.")
        job, cause = self.chance.choice(
            [
                (lambda: rescore(self.store, "r", checks=[tone], judge_model=judge), "401"),
                (lambda: rescore(self.store, "r", checks=[broken]), "ZeroDivisionError"),
                (lambda: rescore(self.store, "r", Cancelled(), checks=[{"type": "equals"}]), "cancelled"),
                (lambda: correct_reference(self.store, correction, Cancelled()), "cancelled"),
            ]
        )
        with pytest.raises(InputError, match=cause):
            job()


WEIGHTS = {"label": 6, "undo": 4, "second_opinion": 4, "rescore": 1, "correct": 2, "change_checks": 3, "failing_job": 2}


@pytest.mark.parametrize("seed", range(2))
def test_the_verdict_that_stands_is_the_models(provider, seed):
    Path("broken.py").write_text("def score(task, response):\n    return 1 / 0\n")
    asked = {"model_name": "m", "expected_output": "7"}
    graded("r", [asked | {"task_id": t, "input_text": f"What is {t}?", "actual_output": ANSWERS[t]} for t in ANSWERS])
    chance = random.Random(seed)
    steps, done = Steps(chance, provider()), []
    model = steps.model

    for step in chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=40):
        getattr(steps, step)()
        done.append(step)
        expected = {task: model.stands(task, WHOLE) for task in ANSWERS}
        analysed = frame(steps.store, ["r"]).set_index("task_id")
        exported = bench_core.load_results("r").set_index("task_id")
        assert analysed["passed"].to_dict() == exported["passed"].to_dict() == expected, done
        for task, checks in exported["checks"].items():
            assert all(checks[name]["passed"] == model.stands(task, name) for name in checks), done
            assert set(checks) | {"default"} == set(model.checks), done
        has_a_label = exported.index[exported["review_passed"].notna()]
        assert set(has_a_label) <= {given.task for given in model.labels}, done
        assert count_lapsed(steps.store, ["r"]) == model.lapsed(), done
    assert bench_core.list_runs()["status"].tolist() == ["complete"]
