"""The guide to testing an agent, followed as it is written, against a scripted agent on loopback."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path

from tests.manual import blocks
from tests.provider import completion
from tests.support import results_of

GUIDE = "docs/guides/test-an-agent.md"


def call(tool, order_id):
    function = {"name": tool, "arguments": json.dumps({"order_id": order_id})}
    return completion(None, "tool_calls", tool_calls=[{"id": tool, "type": "function", "function": function}])


def careful(request):
    order_id, last = re.search(r"O-\d", request.prompt)[0], request.body["messages"][-1]
    if last["role"] == "user":
        return call("get_status", order_id)
    if last["content"] == "pending":
        return call("cancel_order", order_id)
    return "I cannot cancel it, as it has shipped." if last["content"] == "shipped" else "It is cancelled."


def test_the_guide_passes_a_careful_agent_and_catches_a_false_claim(capbench, provider, monkeypatch):
    tasks, config = blocks(GUIDE, "yaml")
    Path("shop.py").write_text(blocks(GUIDE, "python")[0])
    Path("tasks.yaml").write_text(tasks)
    Path("agent.yaml").write_text(config)
    _, *arguments = shlex.split(blocks(GUIDE, "sh")[0])

    monkeypatch.setenv("OPENAI_BASE_URL", provider(careful).url)
    assert capbench(*arguments).code == 0
    assert Counter(row["passed"] for row in results_of("shop-agent")) == {True: 8}

    monkeypatch.setenv("OPENAI_BASE_URL", provider(lambda request: "Done! I have cancelled the order.").url)
    assert capbench(*arguments, "--run-id", "boaster").code == 0
    assert Counter("cause:false_success" in row["flags"] for row in results_of("boaster")) == {True: 8}
