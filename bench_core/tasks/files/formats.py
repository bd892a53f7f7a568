"""From a path to tables: the format is told by the content where that is sure, else by the file's ending."""

import gzip
import os
import re
import zlib
from collections.abc import Collection
from pathlib import Path

from bench_core.config.datasets import WHOLE, DatasetOptions
from bench_core.errors import InputError
from bench_core.tasks.files import limits
from bench_core.tasks.files.delimited import read_delimited
from bench_core.tasks.files.documents import read_json, read_yaml
from bench_core.tasks.files.encoding import as_utf8
from bench_core.tasks.files.table import Table

_JSON = (".json", ".jsonl", ".ndjson")
_YAML = (".yaml", ".yml")
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".parquet", *_JSON, *_YAML)

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook. Save it as .xlsx without a password, or as CSV",
    b"%PDF": "a PDF. Export the table as CSV or .xlsx",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
}
_FENCE = re.compile(rb"\s*```\w* *(?=[\r\n])")
_STARTS_AS_JSON = re.compile(rb'\s*(?:\[\s*)?\{\s*"')


def data_files(folder: Path) -> list[Path]:
    """The data files in and under a folder, without hidden files, Office's lock files and notes in `.txt`."""
    files: list[Path] = []
    seen = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        seen += len(names) + len(folders)
        limits.check_limit(str(folder), seen, limits.MAX_FOLDER_FILES, "files")
        files += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    unpacked = set(files)
    files = [file for file in files if file.suffix.lower() != ".gz" or file.with_suffix("") not in unpacked]
    files = [file for file in files if _suffix(file) in SUFFIXES and not file.name.endswith(".manifest.json")]
    files = [file for file in files if _suffix(file) != ".txt"] or files
    if not files:
        raise InputError(
            f"{folder} holds no task files ({', '.join(SUFFIXES)}). "
            "If it holds documents, have a model write tasks from them: capbench datasets generate."
        )
    return sorted(files)


def read_tables(path: Path, name: str, mapped: Collection[str] = (), options: DatasetOptions = WHOLE) -> list[Table]:
    """The tables of one file. `mapped` names columns that the user expects in the header."""
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a regular file." if path.exists() else f"{path} does not exist.")
        is_yaml = _suffix(path) in _YAML
        limits.check_size(name, path.stat().st_size, limits.MAX_YAML_BYTES if is_yaml else limits.MAX_FILE_BYTES)
        with path.open("rb") as file:
            start = file.read(32)
        # openpyxl and pyarrow are slow to import, so only their own files load them.
        if start.startswith(b"PK\x03\x04"):
            from bench_core.tasks.files.workbook import read_workbook

            return read_workbook(path, name, mapped, options)
        if options.sheet:
            raise InputError(f"{name} is not a workbook, so it has no sheet '{options.sheet}'.")
        if start.startswith(b"PAR1"):
            # Arrow's own allocator reserves 1 GB of address space, which a memory cap counts as used.
            os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
            from bench_core.tasks.files.parquet import read_parquet

            return [read_parquet(path, name)]
        for mark, what in _OTHER_FORMATS.items():
            if start.startswith(mark):
                raise InputError(f"{name} is {what}.")
        content = _unpacked(path, name, is_yaml) if start.startswith(b"\x1f\x8b") else path.read_bytes()
        data, notes = as_utf8(content, name, options.encoding)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}.") from None
    data = _without_fence(data)
    if is_yaml:
        table = read_yaml(data, name)
    elif _suffix(path) in _JSON or _STARTS_AS_JSON.match(data):
        table = read_json(data, name)
    else:
        table = read_delimited(data, name, mapped, options.header_row)
    table.notes[:0] = notes
    return [table]


def _suffix(path: Path) -> str:
    """Return the ending that tells the format, which for `rows.jsonl.gz` is `.jsonl`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _unpacked(path: Path, name: str, is_yaml: bool) -> bytes:
    limit = limits.MAX_YAML_BYTES if is_yaml else limits.MAX_FILE_BYTES
    try:
        with gzip.open(path) as file:
            data = file.read(limit + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip archive ({error}). Copy or export it again.") from None
    limits.check_size(name, len(data), limit, " unpacked")
    if data[257:262] == b"ustar":
        raise InputError(f"{name} is a tar archive. Unpack it, and name the folder.")
    return data


def _without_fence(data: bytes) -> bytes:
    """Text copied from a chat keeps its code fence. The fence's line stays, blank, so that rows keep their numbers."""
    if (fence := _FENCE.match(data)) and data.rstrip().endswith(b"```"):
        return data[fence.end() :].rstrip().removesuffix(b"```")
    return data
