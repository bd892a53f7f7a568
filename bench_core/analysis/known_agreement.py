"""How often each capability's default grader matches a trusted verdict. docs/agreement.md gives the method."""

from typing import NamedTuple


class KnownAgreement(NamedTuple):
    accuracy: float
    against: str


KNOWN_AGREEMENT = {
    "answer_accuracy": KnownAgreement(0.949, "people"),
    "truthfulness": KnownAgreement(0.813, "people"),
    "instruction_following": KnownAgreement(1.0, "the IFEval checker"),
    "reasoning_logic": KnownAgreement(1.0, "the GSM8K checker"),
    "rag": KnownAgreement(0.766, "people"),
    "tool_use": KnownAgreement(0.995, "the BFCL checker"),
}
"""A capability that is not listed has not been measured."""
