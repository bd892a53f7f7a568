"""A person's decision on each model-written question, and the dataset that the accepted ones make."""

from bench_core.errors import InputError
from bench_core.questions.screening import supporting_facts
from bench_core.questions.sets import Question, QuestionSet
from bench_core.questions.storage import changing, load_set
from bench_core.secrets import hide
from bench_core.store.database import Store
from bench_core.tasks import save_dataset


def accept_question(store: Store, name: str, task_id: str, text: str, answer: str) -> None:
    """Accept a question in this wording. It counts as edited if that is not the model's."""
    text, answer = hide(text.strip()), hide(answer.strip())
    with changing(store, name) as questions:
        question = _find(questions, task_id)
        if not text or (not answer and question.kind != "unanswerable"):
            raise InputError("A question needs its text and its answer. To leave it out, reject it.")
        if answer and question.kind == "unanswerable":
            raise InputError("This question is meant to have no answer. If the documents give one, reject it.")
        written = question.as_written or (question.text, question.answer)
        question.text, question.answer = text, answer
        question.facts = supporting_facts(question)
        if (text, answer) == written:
            question.review, question.as_written = "accepted", None
        else:
            question.review, question.as_written = "edited", written


def reject_question(store: Store, name: str, task_id: str) -> None:
    with changing(store, name) as questions:
        _find(questions, task_id).review = "rejected"


def save_questions(store: Store, name: str, with_unreviewed: bool) -> str:
    """Save the accepted questions as a version of the dataset with the set's name, and return `name@version`."""
    questions = load_set(store, name)
    tasks = questions.tasks(with_unreviewed=with_unreviewed)
    if not tasks:
        raise InputError("No question has been accepted yet. Accept some, and then save them.")
    return save_dataset(name, tasks, store.workspace, written_by=questions.writer, documents=questions.fingerprint)


def _find(questions: QuestionSet, task_id: str) -> Question:
    for question in questions.kept:
        if question.task_id == task_id:
            return question
    raise InputError(f"the set '{questions.name}' has no question '{task_id}'.")
