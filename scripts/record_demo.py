"""Export a run's responses as the demo's recordings, one file a model.

Serve SmolLM2-135M-Instruct, -360M-Instruct and -1.7B-Instruct, in 8-bit GGUF, with a chat template that offers tools
(`llama-server --parallel 8 --jinja --chat-template-file ...`) at the addresses in configs/smollm.yaml. Then:

    capbench run configs/smollm.yaml
    python scripts/record_demo.py smollm

The shipped recordings were made one model at a time, each on one core, so that no model waited for another.
Each answer carries a hash of its prompt, so it drops out of the demo when its task or prompt is reworded.
datasets/demo/tickets/answers.jsonl is not made here: it holds columns of the results of configs/demo_tickets.yaml.
"""

import argparse
from pathlib import Path

from bench_core.config.paths import bundled
from bench_core.demo.recordings import write_recording
from bench_core.demo.runs import RECORDINGS
from bench_core.store.database import Store
from bench_core.store.responses import load_answers, stored_responses
from bench_core.store.runs import get_run, run_tasks


def export(store: Store, run_id: str, folder: Path) -> None:
    """Write each model's first attempt at each task that it was asked, provider errors included."""
    tasks = [task for _, task in run_tasks(store, run_id)]
    stored = stored_responses(store, run_id)
    folder.mkdir(parents=True, exist_ok=True)
    for name in get_run(store, run_id).spec.system_names:
        asked = [(task, stored[name, task.task_id][0].id) for task in tasks if (name, task.task_id) in stored]
        answers = load_answers(store, [id_ for _, id_ in asked])
        write_recording(folder / f"{name}.jsonl", [(task, answers[id_].response) for task, id_ in asked])
        print(f"{name}: {len(asked)} of {len(tasks)} tasks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run_id")
    parser.add_argument("--workspace")
    parser.add_argument("--folder", type=Path, default=bundled(RECORDINGS))
    arguments = parser.parse_args()
    export(Store(arguments.workspace), arguments.run_id, arguments.folder)


if __name__ == "__main__":
    main()
