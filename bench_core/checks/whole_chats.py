"""What a check sees of a logged chat's earlier turns, and of any conversation as a whole."""

from bench_core.checks.base import Check
from bench_core.schema import Message, Response, Task, text_of
from bench_core.schema.logged_chats import LOGGED_TURNS, exchanges
from bench_core.schema.parts import chat_text


def logged_turn_count(task: Task) -> int:
    """Return the number of turns of a chat that was logged whole, and 0 for any other task."""
    return len(exchanges(task.messages)) if LOGGED_TURNS in task.metadata else 0


def logged_turns(task: Task, response: Response) -> list[tuple[Task, Response]]:
    """Return each turn that the system answered, as a task with its reply. A given history is not the system's."""
    if response.earlier_replies:
        given, chat = [], task.messages
    else:
        given, chat = task.chat(response)[:-1], [*task.chat(response)[-1:], *response.trace]
    turns = exchanges(chat)
    if response.trace and turns and not turns[-1][1]:
        turns.pop()  # The user had the last word.
    views = []
    for end, reply in turns[:-1]:
        asked = {"messages": [*given, *chat[:end]], "input_text": text_of(chat[end - 1].get("content"))}
        views.append((task.model_copy(update=asked), Response(text=reply)))
    return [*views, (task, response)]


def whole_trace(task: Task, response: Response) -> list[Message]:
    """Return all that followed the task's history, calls included, if the trace holds the user's later turns."""
    trace = [message for message in response.trace if message.get("role") not in ("system", "developer")]
    if not any(message.get("role") == "user" for message in trace):
        return []
    return trace if trace[0].get("role") == "user" else [task.played(response).script()[1][0], *trace]


def as_a_whole(check: Check, task: Task, response: Response) -> tuple[Task, Response]:
    """Return the conversation as one answer: for a judge both sides of it, and for a rule all that the system said."""
    if not check.USES_JUDGE:
        earlier = response.earlier_replies if task.turns else [reply for _, reply in logged_turns(task, response)[:-1]]
        return task, response.model_copy(update={"text": "\n\n".join(each.text for each in [*earlier, response])})
    rest: list[Message] = response.trace if response.trace and not task.turns else []
    if not any(each["role"] == "assistant" and text_of(each.get("content")) == response.text for each in rest):
        rest = [*rest, {"role": "assistant", "content": response.text}]
    chat = [*task.chat(response), *rest]
    if task.turns and (with_calls := whole_trace(task, response)):
        chat = [*task.messages, *with_calls]
    question = "The response is a whole conversation. Judge the assistant's part in it."
    return (
        task.model_copy(update={"input_text": question, "messages": [], "turns": []}),
        response.model_copy(update={"text": chat_text(chat), "trace": []}),
    )
