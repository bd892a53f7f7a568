"""Keeping customers' personal data out of the store, the judge's requests and the logs.

`find` locates it in a text. A `Redactor` puts a keyed placeholder in its place, in every field of a row.
"""

from bench_core.personal_data.detector import find
from bench_core.personal_data.found import Found, Kind
from bench_core.personal_data.redactor import Redactor

__all__ = ["Found", "Kind", "Redactor", "find"]
