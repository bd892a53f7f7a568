"""The demo runs: recorded answers of two real models, beside scripted systems. See docs/guides/try-the-demo.md."""

from bench_core.demo.runs import fill_demo

__all__ = ["fill_demo"]
