"""Time a whole run, from process start to exit, beside other harnesses on the same fake provider.

    python -m benchmarks.throughput [--peers FOLDER] [--rounds 3] [--tasks 2000]

FOLDER holds an environment for each peer; any that is missing is installed there. The tools take turns, each time
in an empty folder, after one small run that compiles their bytecode.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness import (
    CAPBENCH,
    FakeProvider,
    Usage,
    fake_provider,
    machine,
    measure,
    median,
    passes,
    require,
    run_command,
    scratch,
)
from benchmarks.peers import PEERS

TASKS, CONCURRENCY, LATENCY_MS = 2000, 64, 200
Tool = Callable[[Path, FakeProvider, int, int], tuple[Usage, int]]


def _capbench(folder: Path, server: FakeProvider, tasks: int, concurrency: int) -> tuple[Usage, int]:
    return measure(run_command(folder, tasks, server.model, concurrency=concurrency), folder), passes(folder)


def _checked(name: str, tool: Tool, server: FakeProvider, tasks: int) -> Usage:
    before = server.stats()["requests"]
    with scratch() as folder:
        usage, right = tool(folder, server, tasks, CONCURRENCY)
    calls = server.stats()["requests"] - before
    require(right == calls == tasks, f"{name} made {calls} calls and scored {right} as right, of {tasks} tasks")
    return usage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", type=Path, metavar="FOLDER")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tasks", type=int, default=TASKS)
    options = parser.parse_args()
    tools: dict[str, Tool] = {"capbench": _capbench}
    for name, peer in PEERS.items() if options.peers else ():
        peer.install(home := options.peers.resolve())
        tools[f"{name} {peer.version(home)}"] = partial(peer.run, home)

    with fake_provider("--latency-ms", LATENCY_MS) as server:
        for name, tool in tools.items():
            _checked(name, tool, server, tasks=4)
        usages: dict[str, list[Usage]] = {name: [] for name in tools}
        for _ in range(options.rounds):
            print(machine(), flush=True)
            for name, tool in tools.items():
                usages[name].append(_checked(name, tool, server, options.tasks))

    limit, ours = options.tasks / CONCURRENCY * LATENCY_MS / 1000, median(usages["capbench"])
    print("| Tool | Wall s | Each round | Times the limit | capbench's share | CPU ms a call | Peak MB |")
    for name, rounds in usages.items():
        usual, each = median(rounds), ", ".join(f"{usage.wall_s:.1f}" for usage in rounds)
        print(
            f"| {name} | {usual.wall_s:.1f} | {each} | {usual.wall_s / limit:.2f} | {ours.wall_s / usual.wall_s:.2f} "
            f"| {usual.cpu_s / options.tasks * 1000:.1f} | {usual.peak_mb:.0f} |"
        )
    print(f"capbench --help: {median([measure([*CAPBENCH, '--help'], Path.cwd()) for _ in range(5)]).wall_s:.2f} s")


if __name__ == "__main__":
    main()
