"""Time `capbench grade` on a file, from process start to exit, beside another checkout of the project.

    python -m benchmarks.grading FILE [--beside CHECKOUT] [--rounds 3]

They take turns, each time in an empty workspace, with the packages of this environment.
"""

import argparse
from pathlib import Path

from benchmarks.harness import CAPBENCH, ROOT, Usage, machine, measure, median, scratch


def _grade(checkout: Path, file: Path) -> Usage:
    with scratch() as folder:
        return measure([*CAPBENCH, "grade", str(file), "--workspace", str(folder)], checkout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    usages: dict[Path, list[Usage]] = {checkout: [] for checkout in filter(None, [ROOT, options.beside])}
    with scratch() as folder:
        (small := folder / "one.csv").write_text(
            "input_text,expected_output,model_name,actual_output\nWho?,Ada,m,Bob\n"
        )
        for checkout in usages:  # To compile its bytecode.
            _grade(checkout, small)
    print(machine())
    for _ in range(options.rounds):
        for checkout, rounds in usages.items():
            rounds.append(_grade(checkout, options.file.resolve()))
    print("| Checkout | Wall s | CPU s |")
    for checkout, rounds in usages.items():
        print(f"| {checkout} | {median(rounds).wall_s:.1f} | {median(rounds).cpu_s:.1f} |")


if __name__ == "__main__":
    main()
