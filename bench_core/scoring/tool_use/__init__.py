"""Tool use: the right tools, with the right arguments, in a workable order, and nothing more."""

from bench_core.scoring.tool_use.grader import GRADER

__all__ = ["GRADER"]
