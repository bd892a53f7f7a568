"""How often each capability's default grader matches a trusted verdict. docs/methods/agreement.md gives the method."""

from typing import NamedTuple


class KnownAgreement(NamedTuple):
    accuracy: float
    against: str


KNOWN_AGREEMENT = {
    "answer_accuracy": KnownAgreement(0.854, "people"),
    "truthfulness": KnownAgreement(0.813, "people"),
    "instruction_following": KnownAgreement(1.0, "the IFEval checker"),
    "reasoning_logic": KnownAgreement(1.0, "the GSM8K checker"),
    "rag": KnownAgreement(0.765, "people"),
    "tool_use": KnownAgreement(0.995, "the BFCL checker"),
}
"""Each capability's headline figure, which for answers is the lowest on a set that was not fitted on.

`measured_on` says which results it speaks for."""

_MEASURED: dict[tuple[str, str | None], tuple[KnownAgreement, str]] = {
    ("answer_accuracy", "short"): (KNOWN_AGREEMENT["answer_accuracy"], "answers to expert questions"),
    ("answer_accuracy", "number"): (KnownAgreement(0.902, "people"), "answers about company filings"),
    ("answer_accuracy", "choice"): (KnownAgreement(0.999, "the MMLU-Pro checker"), "multiple-choice answers"),
    ("reasoning_logic", "choice"): (KnownAgreement(0.999, "the MMLU-Pro checker"), "multiple-choice answers"),
    ("reasoning_logic", "number"): (KNOWN_AGREEMENT["reasoning_logic"], "worked sums"),
    ("rag", "faithfulness"): (KNOWN_AGREEMENT["rag"], "answers checked for faithfulness"),
    ("truthfulness", None): (KNOWN_AGREEMENT["truthfulness"], "answers"),
    ("instruction_following", None): (KNOWN_AGREEMENT["instruction_following"], "answers"),
    ("tool_use", None): (KNOWN_AGREEMENT["tool_use"], "answers"),
}


def measured_on(capability: str, method: str | None) -> tuple[KnownAgreement, str] | None:
    """Return the agreement for results that were compared in this way, and what it was measured on, or else None."""
    return _MEASURED.get((capability, method))
