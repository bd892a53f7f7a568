"""What the writer and the checker are asked, and how their replies are read.

The form is as plain as it can be, and comes with an example, so that a small local model can keep to it.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bench_core.checks.extract.structured import data_in
from bench_core.checks.grounding.terms import terms
from bench_core.checks.rag.answers import abstains
from bench_core.questions.sets import Kind
from bench_core.schema import Chunk, Message, Prompt, Response

_NOT_STATED = "Not stated"
_STANDS_ALONE = (
    "Write in the language of the text. Whoever reads the question cannot see the text, so name what it is about."
)
_LIGHTHOUSE = (
    "The Skerry Point lighthouse was finished in 1871. Its first keeper was Anna Brandt, who stayed for thirty years."
)
_MUSEUM = "The town museum shows the diaries of Anna Brandt. She was born in Bergen, and trained as a clockmaker."
_OF_THE_EXAMPLES = terms("Skerry lighthouse keeper Brandt Bergen")


class _Request(NamedTuple):
    instruction: str
    example_passages: list[str]
    example_reply: str


_REQUESTS: dict[Kind, _Request] = {
    "one_passage": _Request(
        "Write one question that the text answers, and its answer in a few words copied from the text.",
        [_LIGHTHOUSE],
        "Question: Who was the first keeper of the Skerry Point lighthouse?\nAnswer: Anna Brandt",
    ),
    "two_passages": _Request(
        "Write one question that needs a fact from each of the two texts, so that neither alone can answer it, "
        "and its answer in a few words copied from the texts.",
        [_LIGHTHOUSE, _MUSEUM],
        "Question: Where was the first keeper of the Skerry Point lighthouse born?\nAnswer: Bergen",
    ),
    "unanswerable": _Request(
        "Write one question on the subject of the text that the text does not answer, and that general knowledge "
        "could not answer either.",
        [_LIGHTHOUSE],
        "Question: How much did it cost to build the Skerry Point lighthouse?",
    ),
}
_LABELLED = re.compile(r"^[\W\d]{0,8}(q(?:uestion)?|a(?:nswer)?)[ \d*_]{0,4}[:：][*_]{0,2}\s*(.+)", re.I | re.M)
_ENDS_A_QUESTION = re.compile(r"(.+?[?？؟])\s*(?:answer[:：])?\s*(.*)", re.I)


def writing_prompt(kind: Kind, passages: Sequence[Chunk], asked_before: Sequence[str]) -> Prompt:
    request = _REQUESTS[kind]
    instruction = f"{request.instruction} {_STANDS_ALONE}"
    others = f"\nAsk about something other than this: {' '.join(asked_before)}" if asked_before else ""
    return Prompt(
        [
            _said("user", f"{_texts(request.example_passages)}\n\n{instruction}"),
            _said("assistant", request.example_reply),
            _said("user", f"{_texts([passage.content for passage in passages])}\n\n{instruction}{others}"),
        ]
    )


def read_question(reply: Response) -> tuple[str, str]:
    """Return the first question of a reply and its answer. Either is empty if the reply lacks it."""
    for data in data_in(reply.text):
        first = data[0] if isinstance(data, list) and data else data
        fields = {key.lower(): value for key, value in first.items()} if isinstance(first, dict) else {}
        if isinstance(fields.get("question"), str):
            answer = fields.get("answer")
            return _bare(fields["question"]), _bare(str(answer)) if isinstance(answer, str | int | float) else ""
    # The last line of a reply that was cut off may be half an answer.
    text = reply.text.rpartition("\n")[0] if reply.hit_token_limit else reply.text
    parts: dict[str, str] = {}
    for label, value in _LABELLED.findall(text):
        if label[0].lower() in parts:
            break
        parts[label[0].lower()] = _bare(value)
    question = parts.get("q") or next(
        (line for line in map(_bare, text.splitlines()) if _ENDS_A_QUESTION.match(line)), ""
    )
    if "a" not in parts and (on_one_line := _ENDS_A_QUESTION.match(question)):
        return on_one_line[1], _bare(on_one_line[2])
    return question, parts.get("a", "")


def borrows_from_the_example(question: str, passages: Sequence[Chunk]) -> bool:
    """Tell whether the question mixes the example's subject into its own, as a small model's may."""
    borrowed = terms(question) & _OF_THE_EXAMPLES
    return bool(borrowed.difference(*(terms(passage.content) for passage in passages)))


def checking_prompt(question: str, passages: Sequence[Chunk]) -> Prompt:
    """Ask the question afresh, of a model that is not told the answer."""
    instruction = f'Answer in a few words, from the text alone. If it does not give the answer, reply "{_NOT_STATED}".'
    texts = _texts([passage.content for passage in passages])
    return Prompt([_said("user", f"{texts}\n\n{instruction}\n\nQuestion: {question}")])


def finds_no_answer(reply: str) -> bool:
    return bool(reply.strip()) and (_NOT_STATED.lower() in reply[:40].lower() or abstains(reply, must_open_so=True))


def _texts(contents: Sequence[str]) -> str:
    if len(contents) == 1:
        return f"Text: {contents[0]}"
    return "\n\n".join(f"Text {number}: {content}" for number, content in enumerate(contents, 1))


def _said(role: str, text: str) -> Message:
    return {"role": role, "content": text}


def _bare(text: str) -> str:
    """Return the text without the emphasis or the quotation marks that enclose all of it."""
    text = text.replace("**", "").strip()
    return text[1:-1].strip() if re.fullmatch(r'["“][^"“”]*["”]', text) else text
