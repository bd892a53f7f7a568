"""A chat that was logged whole, in which the earlier replies are the system's own and not a given history."""

from collections.abc import Sequence

from bench_core.schema.parts import Message, text_of

LOGGED_TURNS = "logged_turns"
"""The column in which the reader gives the number of such a chat's turns."""


def turns_in(trace: Sequence[Message]) -> tuple[list[str], list[str]]:
    """Return the user's later turns that the system answered in a trace, and its reply to each turn from the first."""
    chat = [{"role": "user", "content": ""}, *trace]
    turns = exchanges(chat)
    if len(turns) > 1 and turns[-1][0] == len(chat):
        turns.pop()  # The user had the last word.
    return [text_of(chat[end - 1].get("content")) for end, _ in turns[1:]], [reply for _, reply in turns]


def exchanges(chat: Sequence[Message]) -> list[tuple[int, str]]:
    """Return each turn as the number of messages up to the user's last word in it, and all that the system then said.

    Several messages of the user's in a row are one turn, and a greeting counts with the first reply.
    """
    ends: list[int] = []
    said: list[list[str]] = [[]]
    is_answered = False
    for place, message in enumerate(chat, 1):
        if message.get("role") == "assistant":
            said[-1].append(text_of(message.get("content")))
            is_answered = bool(ends)
        elif message.get("role") == "user":
            if is_answered:
                said.append([])
            ends[len(said) - 1 :] = [place]
            is_answered = False
    return [(end, "\n\n".join(filter(None, texts))) for end, texts in zip(ends, said, strict=False)]
