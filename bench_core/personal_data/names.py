"""People's names and street addresses, found with a local model (the `names` extra)."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import find_spec
from threading import Lock
from typing import Any

from bench_core.config.redaction import RedactSettings
from bench_core.errors import InputError
from bench_core.personal_data.found import Found
from bench_core.personal_data.known_values import is_common_word, words_of
from bench_core.personal_data.streets import Span, street_addresses
from bench_core.text import excerpt

NAMES_MODEL = "dslim/bert-base-NER"
MODEL_VARIABLE = "CAPBENCH_NAMES_MODEL"
"""This variable names another model that tags people as PER, or a folder that holds one."""
HOW_TO_INSTALL = "In the project's folder, run: pip install '.[names]'"

_WINDOW_TOKENS, _OVERLAP_TOKENS = 256, 32
_WINDOWS_AT_ONCE = 8
# A name that stays does more harm than a word that goes, so a person need not be the likeliest reading.
_LEAST_PROBABILITY = 0.2
_LEAST_PROBABILITY_IN_DOUBT = 0.8
_WORD = re.compile(r"[^\W\d_]+")
_WITHIN_A_NAME = re.compile(
    r"[ '’-]?|(?<=\b[A-Z])\. ?| (?:[A-Z]\.?|van|von|de|da|di|del|der|den|la|le|ten|ter|bin|al) "
)
_INTRODUCTION = re.compile(
    r"(?:(?i:\b(?:my|first|last|full|given|maiden|family) name(?: is|'s|[:?])|\bsurname(?: is|[:?])|^name:|\bcall me)"
    r"|\b(?:Mr|Mrs|Ms|Miss|Dr)\.?) +(?=(?P<name>[^\W\d_]+))",
    re.MULTILINE,
)
_WITH_AN_INITIAL = re.compile(r"[^\W\d_]{2,} [A-Z]\.? [^\W\d_]{2,}")
_GREETING = re.compile(r"\b(?i:hi|hello|hey|dear) ([A-Z][^\W\d_]+)[,!.]")
_lock = Lock()

Tagged = tuple[int, int, dict[str, float]]
"""A word's start, its end, and the probability of each type of entity."""
Tagger = Callable[[str], Iterator[Tagged]]


def is_installed() -> bool:
    return all(find_spec(module) for module in ("torch", "transformers"))


def finds_names(settings: RedactSettings) -> bool:
    return is_installed() if settings.names is None else settings.names


def why_names_stay(settings: RedactSettings) -> str:
    if settings.names is False and is_installed():
        return "The setting `names` is false."
    return "Finding them needs the 'names' extra."


def load_model() -> Tagger:
    return _load(os.environ.get(MODEL_VARIABLE) or NAMES_MODEL)


def names_and_addresses(text: str) -> list[Found]:
    if not _WORD.search(text):
        return []
    cased = _with_usual_capitals(text)
    with _lock:
        words = list(load_model()(cased))
    entities = _joined(cased, [(start, end) for start, end, types in words if types.get("O", 0) < 0.5])
    people = _people(text, cased, words, entities)
    places = [entity for entity in entities if not _overlaps(entity, people)]
    found = [Found(start, end, "address", "") for start, end in street_addresses(cased, entities, places)]
    found += [Found(start, end, "name", "") for start, end in people]
    return [each._replace(value="".join(words_of(text[each.start : each.end]))) for each in found]


def _people(text: str, cased: str, words: list[Tagged], entities: list[Span]) -> list[Span]:
    chances = {(start, end): types.get("PER", 0) for start, end, types in words}
    likely = [word for word, chance in chances.items() if chance >= _LEAST_PROBABILITY]
    people = []
    for start, end in _joined(cased, likely):
        # A word alone may be a thing with a capital letter, or a typing slip that was given one above.
        is_doubtful = is_common_word(cased[start:end].lower()) or text[start:end].islower()
        if end - start > 1 and not (is_doubtful and chances.get((start, end), 1) < _LEAST_PROBABILITY_IN_DOUBT):
            people.append((start, end))
    # The model often sees that words are one proper name, and takes only part of it for a person's.
    people += [each for each in entities if _overlaps(each, people) or _WITH_AN_INITIAL.fullmatch(cased, *each)]
    people += [match.span("name") for match in _INTRODUCTION.finditer(cased) if match["name"][0].isupper()]
    people += [match.span(1) for match in _GREETING.finditer(text) if not is_common_word(match[1].lower())]
    return _joined(cased, people)


def _overlaps(span: Span, others: list[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _with_usual_capitals(text: str) -> str:
    """The model leans on capitals, which people often leave out of a chat. They are put on its uncommon words."""
    if not (text[1:].replace("I ", " ").replace("I'", "'").islower() or text.isupper()):
        return text

    def recased(match: re.Match[str]) -> str:
        word = match[0].lower()
        written = word if is_common_word(word) else word.capitalize()
        return written if len(written) == len(match[0]) else match[0]

    return _WORD.sub(recased, text)


def _joined(text: str, words: list[Span]) -> list[Span]:
    """Join neighbouring words into whole names."""
    joined: list[Span] = []
    for start, end in sorted(words):
        if not text[start].isalpha():
            continue
        if joined and (start <= joined[-1][1] or _WITHIN_A_NAME.fullmatch(text, joined[-1][1], start)):
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


@cache
def _load(name: str) -> Tagger:
    if not is_installed():
        raise InputError(f"names and street addresses cannot be found without the 'names' extra. {HOW_TO_INSTALL}")
    import torch
    from transformers import AutoModelForTokenClassification, AutoTokenizer
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModelForTokenClassification.from_pretrained(name, use_safetensors=True).eval()
    except (OSError, ValueError) as error:
        raise InputError(
            f"the model for names, '{name}', could not be loaded ({excerpt(str(error), 160)}). Check the network, set "
            f"{MODEL_VARIABLE} to a folder that holds it, or leave names in with `redact: {{names: false}}`."
        ) from error
    types = [model.config.id2label[place].split("-")[-1] for place in range(model.config.num_labels)]
    if "PER" not in types:
        raise InputError(f"'{name}' does not find people: it has no label PER.")

    def tag(text: str) -> Iterator[Tagged]:
        windows = tokenizer(
            text,
            truncation=True,
            max_length=_WINDOW_TOKENS,
            stride=_OVERLAP_TOKENS,
            return_overflowing_tokens=True,
            padding=True,
            return_tensors="pt",
        )
        for first in range(0, len(windows.encodings), _WINDOWS_AT_ONCE):
            batch = slice(first, first + _WINDOWS_AT_ONCE)
            with torch.inference_mode():
                logits = model(windows["input_ids"][batch], attention_mask=windows["attention_mask"][batch]).logits
            for encoding, probabilities in zip(windows.encodings[batch], logits.softmax(-1).tolist(), strict=True):
                yield from _words(encoding, probabilities, types)

    return tag


def _words(encoding: Any, rows: list[list[float]], types: list[str]) -> Iterator[Tagged]:
    """Yield a window's words. The model was trained to tag a word on its first piece."""
    seen = set()
    for word, row in zip(encoding.word_ids, rows, strict=True):
        if word is not None and word not in seen:
            seen.add(word)
            by_type = dict.fromkeys(types, 0.0)
            for entity, probability in zip(types, row, strict=True):
                by_type[entity] += probability
            start, end = encoding.word_to_chars(word)
            yield start, end, by_type
