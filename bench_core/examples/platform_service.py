"""A small service that speaks the banking platform's protocol, with the careful demo agent behind it.

python -m bench_core.examples.platform_service --port 8600
"""

import argparse
import socket
from pathlib import Path
from typing import Any

from aiohttp import web

from bench_core.config.paths import bundled
from bench_core.examples.demo_agents import careful_agent
from bench_core.safe_yaml import load_yaml
from bench_core.tasks.cases import case_to_task


def customer_records(folder: Path) -> dict[tuple[str, str], dict[str, Any]]:
    """Stands in for a platform's database and retriever: the inputs of each case, and nothing that is expected."""
    records = {}
    for file in sorted(folder.rglob("*.yaml")):
        task = case_to_task(load_yaml(file.read_text(encoding="utf-8"), str(file), keep_text=True))
        case = task.settings.case
        records[case["customer_id"], case["scenario"]] = {
            "customer_profile": case["customer_profile"],
            "context": [chunk.model_dump() for chunk in task.context],
            "allowed_actions": case["allowed_actions"],
        }
    return records


def create_app(folder: Path) -> web.Application:
    records = customer_records(folder)

    async def run_pipeline(request: web.Request) -> web.Response:
        try:
            body = await request.json()
            record = records.get((body["customer_id"], body["scenario"]))
            blueprint = body["blueprint"]
        except (ValueError, KeyError, TypeError):
            return web.json_response({"error": "send JSON with customer_id, scenario and blueprint"}, status=400)
        if record is None:
            return web.json_response({"error": "there is no such customer in this scenario"}, status=422)
        reply = {"status": "completed", "blueprint": blueprint, "agent_output": careful_agent(**record)}
        return web.json_response(reply | {"retrieved": record["context"]})

    app = web.Application()
    app.router.add_post("/pipeline/run", run_pipeline)
    return app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8600, help="0 picks a free one")
    parser.add_argument("--cases", type=Path, default=bundled("datasets/cases"))
    options = parser.parse_args()
    app = create_app(options.cases)
    listener = socket.create_server(("127.0.0.1", options.port))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(app, sock=listener, print=None)


if __name__ == "__main__":
    main()
