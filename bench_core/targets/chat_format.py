"""The chat-completions request and reply, which the direct client and litellm share."""

import json
import re
from typing import Any

from bench_core.config.models import ModelConfig
from bench_core.schema import Message, Prompt, Response, ToolCall, digest
from bench_core.targets.base import CallError, reported_error, require_answer

_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")
_LONGEST_NAME = 64
# Where providers put what they need back: Gemini's thought signatures, DeepSeek's reasoning, Anthropic's thinking.
_OF_A_CALL = ("extra_content", "provider_specific_fields", "thought_signature")
_OF_A_MESSAGE = ("reasoning_content", "reasoning_details", "thinking_blocks", "reasoning_items", "extra_content")


def request_parameters(config: ModelConfig) -> dict[str, Any]:
    """Exactly what the config asks for: nothing is added by default, and nothing is dropped."""
    parameters = dict(config.parameters)
    if config.temperature is not None:
        parameters["temperature"] = config.temperature
    if config.max_tokens is not None and config.token_parameter is not None:
        parameters[config.token_parameter] = config.max_tokens
    return parameters


def request_body(config: ModelConfig, prompt: Prompt) -> dict[str, Any]:
    names = _wire_names(prompt)
    messages = [_with_wire_names(message, names) for message in prompt.chat]
    body = request_parameters(config) | {"model": config.model, "messages": messages}
    if config.stream:
        body = {"stream": True, "stream_options": {"include_usage": True}} | body
    if prompt.tools:
        body["tools"] = [
            {
                "type": "function",
                "function": {
                    "name": names[tool.name],
                    "description": tool.description,
                    "parameters": tool.parameters or {"type": "object", "properties": {}},
                },
            }
            for tool in prompt.tools
        ]
    return body


def parameters_of(request: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in request.items() if name not in ("model", "messages", "input", "tools")}


def read_completion(completion: Any, raw: str, prompt: Prompt, sent: list[Message]) -> Response:
    """Providers send 200 with no choices or no content when they fail. That is a fault, not a wrong answer."""
    try:
        return _read(completion, raw, prompt, sent)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise CallError(f"the reply holds no answer: {raw}", "retry") from error


def _read(completion: Any, raw: str, prompt: Prompt, sent: list[Message]) -> Response:
    if error := completion.get("error") or (completion.get("choices") or [{}])[0].get("error"):
        raise reported_error(error)
    choice = completion["choices"][0]
    message, usage = choice["message"], completion.get("usage") or {}
    content, details = message.get("content"), usage.get("prompt_tokens_details") or {}
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type", "text") == "text")
    refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
    names = {wire: name for name, wire in _wire_names(prompt).items()}
    response = Response(
        text=content or refusal or "",
        reasoning=message.get("reasoning_content") or message.get("reasoning") or None,
        tool_calls=[_tool_call(call, names) for call in message.get("tool_calls") or []],
        finish_reason=_finish_reason(choice),
        sent=sent,
        raw=raw,
        input_tokens=usage.get("prompt_tokens"),
        cached_tokens=details.get("cached_tokens"),
        cache_write_tokens=usage.get("cache_creation_input_tokens") or details.get("cache_write_tokens"),
        cost=amount(usage.get("cost")),
        state=_state(message),
        output_tokens=usage.get("completion_tokens"),
    )
    # Having nothing to add after its tools' results, Claude ends its turn with no content at all.
    is_done = bool(sent) and sent[-1]["role"] == "tool" and response.finish_reason in ("stop", "end_turn")
    return require_answer(response, has_content=content is not None or bool(refusal) or is_done)


def amount(value: Any) -> float | None:
    """A cost or a count that a system reports, if it is one."""
    return float(value) if type(value) in (int, float) and 0 <= value < 2**53 else None


def _state(message: dict[str, Any]) -> dict[str, Any]:
    calls = [{name: call[name] for name in _OF_A_CALL if call.get(name)} for call in message.get("tool_calls") or []]
    own = {name: message[name] for name in _OF_A_MESSAGE if message.get(name)}
    return {"message": own, "calls": calls} if calls and (own or any(calls)) else {}


def _finish_reason(choice: dict[str, Any]) -> Any:
    """A gateway turns a reason that it does not know into "stop", and keeps the provider's own beside it."""
    native = (choice.get("provider_specific_fields") or choice).get("native_finish_reason")
    theirs = Response(finish_reason=native if isinstance(native, str) else None)
    is_hidden = choice.get("finish_reason") in (None, "stop") and (theirs.fault or theirs.hit_token_limit)
    return native if is_hidden else choice.get("finish_reason")


def _tool_call(call: dict[str, Any], names: dict[str, str]) -> ToolCall:
    name, arguments = call["function"].get("name") or "", call["function"].get("arguments") or "{}"
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return ToolCall(name=names.get(name, name), arguments=text, id=call.get("id"))


def _wire_names(prompt: Prompt) -> dict[str, str]:
    """Providers reject tool names with dots or over 64 characters, so those travel under another name."""
    names: dict[str, str] = {}
    taken = {tool.name for tool in prompt.tools}
    for tool in prompt.tools:
        wire = _UNSAFE_IN_NAME.sub("_", tool.name)[:_LONGEST_NAME]
        if wire != tool.name and wire in taken:
            wire = f"{wire[: _LONGEST_NAME - 7]}_{digest(tool.name)[:6]}"
        names[tool.name] = wire
        taken.add(wire)
    return names


def _with_wire_names(message: Message, names: dict[str, str]) -> Message:
    if not message.get("tool_calls"):
        return message

    def renamed(call: dict[str, Any]) -> dict[str, Any]:
        function = call["function"]
        name = names.get(function["name"]) or _UNSAFE_IN_NAME.sub("_", function["name"])[:_LONGEST_NAME] or "unnamed"
        return call | {"function": function | {"name": name}}

    return message | {"tool_calls": [renamed(call) for call in message["tool_calls"]]}
