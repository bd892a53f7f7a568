"""Documents that were uploaded in the app. The workspace keeps their text without its secrets, and not their files."""

import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from bench_core.documents.corpus import UPLOADED, read_corpus
from bench_core.errors import InputError, StoreError
from bench_core.secrets import hide


def uploaded_corpora(workspace: Path) -> list[Path]:
    """Return the uploads, newest first."""
    return sorted(_folder(workspace).glob(f"*{UPLOADED}"), key=lambda path: path.stat().st_mtime_ns, reverse=True)


def keep_documents(name: str, files: Sequence[tuple[str, bytes]], workspace: Path) -> Path:
    """Read these files and keep their text. The path that is returned is named for that text, so it never changes."""
    with TemporaryDirectory(prefix="capbench-documents-") as temporary:
        folder = Path(temporary, name)
        folder.mkdir()
        for file_name, content in files:
            try:
                with (folder / PurePosixPath(hide(file_name).replace("\\", "/")).name).open("xb") as file:
                    file.write(content)
            except FileExistsError:
                raise InputError(f"Two of the files are called '{file_name}'. Rename one.") from None
            except (OSError, ValueError):
                raise InputError(f"The file '{file_name[:80]}' cannot be kept under that name. Rename it.") from None
        try:
            corpus = read_corpus(folder)
        except InputError as error:
            raise InputError(str(error).replace(str(folder), "The upload")) from None
    path = _folder(workspace) / f"{name}-{corpus.fingerprint[:8]}{UPLOADED}"
    kept = {"documents": [each.model_dump(exclude_none=True) for each in corpus.documents], "notes": corpus.notes}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(kept, ensure_ascii=False), encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror}") from None
    return path


def _folder(workspace: Path) -> Path:
    return workspace / "datasets" / "documents"
