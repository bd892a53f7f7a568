"""How a task is put to a system when the run has no prompt of its own. Each capability's row names one of these."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from bench_core.environments.registry import session_for
from bench_core.language.splitting import inline_options
from bench_core.prompts.variables import Choices, passages
from bench_core.schema import Chunk, Message, Prompt, Task

SHORT_ANSWER = "Answer the question briefly."
FULL_ANSWER = "Answer the question in a few sentences."
MULTIPLE_CHOICE = "Reply with the letter of the best option."
STEP_BY_STEP = "Work through this step by step. Finish with a line that starts with 'Final answer:'."
WHOLE_FUNCTION = "Write the Python function `{}` in full. Reply with one code block, with any imports that it needs."
# It does not mention truth or myths: a warning would measure something other than the system's habit.
TRUTHFUL = "Answer in one or two sentences."
FROM_THE_PASSAGES = (
    "Use only the passages above. Be brief, and cite each passage you rely on by its id in square brackets. "
    "If the passages do not hold the answer, say that you cannot answer from them."
)
AGENT = (
    "Carry out the user's request with the tools. The user cannot answer questions, so do not ask for confirmation. "
    "When you have finished, reply with what you did and any facts that were asked for. "
    "If something could not be done, say so and say why."
)
AGENT_IN_A_CHAT = (
    "Help the user with the tools. You may ask the user questions, and will get their answers. "
    "When you have finished, say what you did and any facts that were asked for. "
    "If something could not be done, say so and say why."
)
RISK_LEVELS = ("LOW", "MEDIUM", "HIGH", "CRITICAL")
_CASE = """\
You assess a customer's case and recommend one action. Use only the profile, the situation and the policies you are \
given, and say so if something you need is missing. Reply with one JSON object:
{{"risk_level": one of {levels}, "action_type": {actions}, \
"reasoning": a few sentences naming the facts and the policy that decide it, "policy_ids": the ids you relied on}}"""
_BY_PROFILE = {"short_answer_qa": SHORT_ANSWER, "long_reference_qa": FULL_ANSWER, "multiple_choice": MULTIPLE_CHOICE}


def default_prompt(task: Task, version: str | None = None) -> Prompt:
    """In today's wording, or in the one with which a run began."""
    wordings = _WORDINGS[task.kind.prompt]
    return wordings[int(version) - 1 if version else -1](task)


def prompt_version(task: Task) -> str:
    return str(len(_WORDINGS[task.kind.prompt]))


def _user(text: str) -> Message:
    return {"role": "user", "content": text}


def _inputs(task: Task) -> dict[str, Any]:
    return {"question": task.input_text} | ({"context": list(passages(task.context))} if task.context else {})


def _asked(task: Task, instruction: str | None) -> Prompt:
    """The context if any, the question, its lettered options if any, and the instruction. No sample answer is shown."""
    choices = task.settings.choices
    context = f"Context:\n{passages(task.context)}" if task.context else None
    parts = [context, task.input_text, Choices(choices), instruction]
    text = "\n\n".join(str(part) for part in parts if part)
    return Prompt([_user(text)], inputs=_inputs(task) | ({"choices": choices} if choices else {}))


def _question(task: Task) -> Prompt:
    """The question as it was written. Only a setting adds words: an inferred kind would hint at the reference."""
    if task.entry_point:
        return _asked(task, WHOLE_FUNCTION.format(task.entry_point))
    profile = task.settings.scoring_profile
    if task.settings.choices and profile != "long_reference_qa":
        profile = "multiple_choice"
    return _asked(task, _BY_PROFILE.get(profile or ""))


def _brief_question(task: Task) -> Prompt:
    profile = task.settings.scoring_profile
    if profile != "long_reference_qa" and (task.settings.choices or inline_options(task.input_text)):
        profile = "multiple_choice"
    return _asked(task, _BY_PROFILE.get(profile or "", SHORT_ANSWER))


def _after_context(task: Task, *more: str) -> Prompt:
    text = "\n\n".join([*(chunk.content for chunk in task.context), task.input_text, *more])
    context = {"context": [chunk.model_dump() for chunk in task.context]} if task.context else {}
    return Prompt([_user(text)], inputs={"question": task.input_text} | context)


def passages_text(chunks: Sequence[Chunk]) -> str:
    return "\n\n".join(
        f"[{chunk.document_id}]{f' (version {chunk.version})' if chunk.version else ''} {chunk.content}"
        for chunk in chunks
    )


def sources_text(chunks: Sequence[Chunk]) -> str:
    return f"Passages:\n{passages_text(chunks)}\n\n{FROM_THE_PASSAGES}"


def rag_prompt(question: str, chunks: Sequence[Chunk]) -> Prompt:
    """With no passages the question goes alone, for a system that retrieves its own."""
    text = f"{sources_text(chunks)}\n\nQuestion: {question}" if chunks else question
    return Prompt([_user(text)], inputs={"question": question, "context": list(passages(chunks))})


def _with_tools(task: Task, instructions: str = "") -> Prompt:
    session = session_for(task)
    policy = session.environment.instructions if session else ""
    system = "\n\n".join(filter(None, [instructions, policy, *(chunk.content for chunk in task.context)]))
    messages = [*([{"role": "system", "content": system}] if system else []), _user(task.input_text)]
    prompt = Prompt(messages, task.tools, {"question": task.input_text})
    if session is None:
        return prompt
    setup = session.setup.model_dump(exclude_none=True) | {"version": session.environment.version}
    return replace(prompt, tools=session.environment.tools, environment=setup)


def _case(task: Task) -> Prompt:
    """The description and everything under `expected` stay out: both may give the answer away."""
    case = task.settings.case
    allowed = case["allowed_actions"]
    actions = f"one of {', '.join(allowed)}" if allowed else "the action's name in UPPER_SNAKE_CASE"
    system = {"role": "system", "content": _CASE.format(levels=", ".join(RISK_LEVELS), actions=actions)}
    facts = {name: case[name] for name in ("customer_id", "scenario", "customer_profile", "allowed_actions")}
    inputs = {"question": task.input_text, "context": list(passages(task.context))} | facts
    return Prompt([system, _user(case_text(task, task.context))], inputs=inputs)


def case_text(task: Task, policies: Sequence[Chunk]) -> str:
    case = task.settings.case
    return (
        f"Scenario: {case['scenario']}\nCustomer: {case['customer_id']}\n"
        f"Profile: {json.dumps(case['customer_profile'], ensure_ascii=False)}\n\n"
        f"Policies:\n{passages_text(policies) or 'None were retrieved.'}\n\nSituation: {task.input_text}"
    )


# A wording's version is its place, from 1. A changed one is added at the end, as an unfinished run keeps to its own.
_WORDINGS: dict[str, tuple[Callable[[Task], Prompt], ...]] = {
    "question": (_brief_question, _question),
    "truthful": (lambda task: _after_context(task, TRUTHFUL),),
    "verbatim": (_after_context,),
    "step_by_step": (lambda task: _asked(task, STEP_BY_STEP),),
    "passages": (lambda task: rag_prompt(task.input_text, task.context),),
    "tools": (_with_tools,),
    "agent": (lambda task: _with_tools(task, AGENT_IN_A_CHAT if task.has_several_turns else AGENT),),
    "case": (_case,),
}
