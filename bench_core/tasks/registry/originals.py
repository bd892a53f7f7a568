"""Getting a public set's files, from the hub or a folder, and reading their records."""

import gzip
import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from bench_core.errors import InputError
from bench_core.tasks.files.columns import name_key
from bench_core.tasks.registry.entry import Public


def download(key: str, source: Public, folder: Path) -> list[Path]:
    """The set's files from the Hugging Face hub, or from the mirror that `HF_ENDPOINT` names."""
    from huggingface_hub import hf_hub_download, list_repo_files

    files = []
    for repository, name in source.hub:
        try:
            names = _shards(name, list_repo_files(repository, repo_type="dataset")) if "*" in name else [name]
            for each in names:
                path = hf_hub_download(repository, each, repo_type="dataset", local_dir=folder / repository)
                files.append(Path(path))
        except InputError as error:
            raise InputError(f"'{key}' is not on the Hugging Face hub: {error}") from None
        except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the system's.
            raise InputError(
                f"could not download '{key}' from the Hugging Face hub ({repository}, {name}: {type(error).__name__}). "
                f"Without a connection, use its original files: capbench datasets fetch {key} --from FOLDER"
            ) from error
    return files


def _shards(pattern: str, listed: list[str]) -> list[str]:
    """Return the files of one split, in order. Only the repository's listing says how many there are."""
    shards = sorted(name for name in listed if fnmatchcase(name, pattern))
    if not shards:
        beside = [PurePosixPath(name) for name in listed if PurePosixPath(name).parent == PurePosixPath(pattern).parent]
        splits = sorted({path.name.partition("-")[0] for path in beside if path.suffix == ".parquet"})
        raise InputError(f"the set's splits are {', '.join(splits)}.")
    return shards


def find_originals(source: Public, folder: Path) -> list[Path]:
    """The set's files in its own folder or under a parent of it; a copy of its hub repository serves too."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give the one that holds the original files.")
    nearby = [*sorted(folder.glob("*/")), *sorted(folder.glob("*/*/"))]
    as_on_hub = "|".join(re.escape(name) for _, name in source.hub)
    for root in [*(child for child in nearby if source.folder in name_key(child.name)), folder]:
        files = sorted(path for path in root.absolute().rglob("*") if path.is_file() and not path.name.startswith("."))
        for pattern in (*source.originals, as_on_hub):
            if found := [path for path in files if re.search(f"/(?:{pattern})$", path.as_posix())]:
                return found
    return []


def records(files: list[Path], wrapper: str = "") -> Iterator[dict[str, Any]]:
    """The rows of Parquet, JSON Lines or JSON files, gzipped or not. JSON may hold its list under `wrapper`."""
    for path in files:
        if path.suffix == ".parquet":
            import pyarrow.parquet as pq

            yield from pq.ParquetFile(path).read().to_pylist()
            continue
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        text = content.decode("utf-8-sig")
        try:
            document = json.loads(text)
        except json.JSONDecodeError:
            document = [json.loads(line) for line in text.split("\n") if line.strip()]
        yield from document if isinstance(document, list) else document.get(wrapper, [document])
