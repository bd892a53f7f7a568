"""Telling from a reply's token counts that Ollama cut the prompt, where it cannot be told not to.

That is so before Ollama 0.12.6, and on its OpenAI routes. The counts are estimates, so a small cut can go unnoticed.
"""

import json
import re

from bench_core.schema import Prompt, Response, text_of
from bench_core.targets.base import CallError
from bench_core.targets.usage import billing

SMALLEST_CONTEXT = 2048
USUAL_CONTEXT = 4096
_USUAL_CONTEXTS = [SMALLEST_CONTEXT * 2**doublings for doublings in range(10)]
_TEMPLATE_TOKENS_A_MESSAGE = 16
_KEPT_TOKENS = 8
"""Ollama keeps a few tokens of the start, besides the half of the context that it leaves to a halved prompt."""
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def fewest_tokens(prompt: Prompt) -> int:
    """Return a count that no tokenizer is likely to go below. A run of one character may be a single token."""
    text = re.sub(r"(\W)\1+", r"\1", _text(prompt))
    by_words = min(len(text.split()), len(text) // 4)
    return max(by_words, len(text) // 7, len(_IDEOGRAPH.findall(text)) // 2)


def most_tokens(prompt: Prompt) -> int:
    """Return a count that no tokenizer exceeds, images aside: a token for each byte."""
    calls = [message["tool_calls"] for message in prompt.chat if message.get("tool_calls")]
    besides = json.dumps([calls, [tool.model_dump() for tool in prompt.tools]])
    return len((_text(prompt) + besides).encode(errors="replace")) + _TEMPLATE_TOKENS_A_MESSAGE * len(prompt.chat)


def _text(prompt: Prompt) -> str:
    return "\n".join(text_of(message.get("content")) for message in prompt.chat)


def require_whole_prompt(prompt: Prompt, response: Response, context: int | None, advice: str) -> Response:
    """Return the response, or raise CallError if its prompt was cut. `context` is the server's, if it is known."""
    with billing(response.raw or ""):
        if sign := _sign_of_a_cut(prompt, response, context):
            raise CallError(f"the prompt did not fit Ollama's context: {sign}. {advice}", "task")
    return response


def _sign_of_a_cut(prompt: Prompt, response: Response, context: int | None) -> str | None:
    read, fewest, most = response.input_tokens, fewest_tokens(prompt), most_tokens(prompt)
    if not read:
        is_too_long = fewest > (context or USUAL_CONTEXT)
        return f"it has at least {fewest:,} tokens" if is_too_long else None
    sizes = [context, *_USUAL_CONTEXTS] if context else _USUAL_CONTEXTS
    is_full = any(size - 1 <= read <= size < most for size in sizes)
    # A prompt that really has half a context of tokens seldom has six bytes for each of them.
    is_halved = any(size // 2 <= read <= size // 2 + _KEPT_TOKENS and 3 * size < most for size in sizes)
    lost_messages = read < fewest and 2 * fewest > min(sizes)
    if is_full or is_halved or lost_messages:
        return f"it read {read:,} tokens of {len(_text(prompt)):,} characters"
    if context and read <= context < read + (response.output_tokens or 0) - 1:
        return "it dropped the start of the prompt to go on with a long answer"
    return None
