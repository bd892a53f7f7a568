"""The demo runs: real models' recorded answers, and scripted systems. See docs/guides/try-the-demo.md."""

from bench_core.demo.runs import fill_demo

__all__ = ["fill_demo"]
