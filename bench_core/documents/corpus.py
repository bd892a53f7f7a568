"""A corpus: a folder of documents, one document, or a collection in BEIR's form."""

import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from bench_core.analysis.wording import listed
from bench_core.documents.formats import MEGABYTE, READERS, Unreadable, extract
from bench_core.documents.passages import DEFAULT_CHUNK_WORDS, split_document
from bench_core.errors import InputError
from bench_core.schema import Chunk, digest
from bench_core.secrets import REDACTED, hide

MAX_FILES = 20_000
MAX_FILE_BYTES = 100 * MEGABYTE
MAX_TEXT_CHARACTERS = 100_000_000
MAX_BEIR_BYTES = 1024 * MEGABYTE
FORMATS = "Markdown, text, HTML, PDF or Word (.docx)"
UPLOADED = ".documents"
"""The ending of the file in which a workspace keeps the text of uploaded documents."""
_MOST_NOTES = 20


@dataclass(frozen=True)
class Corpus:
    path: Path
    documents: list[Chunk]
    """Each whole document. In a folder, its id is its path there."""
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, and why."""
    is_beir: bool = False

    @property
    def name(self) -> str:
        return self.path.stem.rpartition("-")[0] if self.path.suffix == UPLOADED else self.path.resolve().name

    @cached_property
    def fingerprint(self) -> str:
        """Equal for the same names and text, wherever the folder is and whenever its files were saved."""
        return digest([digest([document.document_id, document.content]) for document in self.documents])[:12]

    def passages(self, chunk_words: int | None) -> list[Chunk]:
        """Split the documents. Those of a BEIR collection are passages already, unless a size is asked for."""
        if self.is_beir and chunk_words is None:
            return self.documents
        words = chunk_words or DEFAULT_CHUNK_WORDS
        return [passage for document in self.documents for passage in split_document(document, words)]


def read_corpus(name: str | Path) -> Corpus:
    path = Path(name).expanduser()
    # os.path.exists says False, where Path.exists raises, for a name that is too long to be a path.
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"there is no folder or file '{path}'. Name a folder of {FORMATS} files.")
    if (path / "corpus.jsonl").is_file():
        return _read_beir(path / "corpus.jsonl")
    if path.is_dir():
        return _read_files(path, *_list_folder(path))
    if path.suffix.lower() in READERS:
        return _read_files(path, {path.name: path}, [])
    if path.suffix == UPLOADED:
        return _read_uploaded(path)
    if path.suffix.lower() in (".jsonl", ".json", ".ndjson"):
        return _read_beir(path)
    raise InputError(f"{path} is not a {FORMATS} file. Save it as one of those.")


def _list_folder(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Return the documents' files by name, and notes on the rest. Hidden files and Word's lock files go unmentioned."""
    files: dict[str, Path] = {}
    others: list[str] = []
    notes: list[str] = []

    def named(path: Path) -> str:
        return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")

    def cannot_list(error: OSError) -> None:
        notes.append(f"{named(Path(error.filename))} was left out: it cannot be opened ({error.strerror}).")

    seen = 0
    for parent, folders, names in os.walk(folder, onerror=cannot_list):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        seen += len(folders) + len(names)
        if seen > MAX_FILES:
            raise InputError(f"{folder} has more than {MAX_FILES:,} files, which is the limit. Name a part of it.")
        for link in filter(Path.is_symlink, (Path(parent, name) for name in folders)):
            notes.append(f"{named(link)} was left out: it is a link to another folder.")
        for path in (Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            if path.suffix.lower() in READERS:
                files[named(path)] = path
            else:
                others.append(named(path))
    if others:
        notes.append(f"These files are not {FORMATS}, and were left out: {listed(sorted(others))}.")
    return dict(sorted(files.items())), notes


def _read_files(source: Path, files: dict[str, Path], about_others: list[str]) -> Corpus:
    documents, notes, characters = [], [], 0
    for name, path in files.items():
        try:
            text, note = extract(_contents(path), path.suffix.lower())
        except Unreadable as error:
            notes.append(f"{name} was left out: {error}")
            continue
        characters += len(text)
        if characters > MAX_TEXT_CHARACTERS:
            raise InputError(
                f"{source} holds more than {MAX_TEXT_CHARACTERS:,} characters of text, too much to search in memory. "
                "Name a part of it, or put your own retriever behind `http`."
            )
        if note:
            notes.append(f"{name}: {note}")
        documents.append(Chunk(document_id=name, content=hide(text)))
        if documents[-1].content != text:
            notes.append(f"{name}: a secret in it was replaced by {REDACTED}.")
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."]
    notes += about_others
    if not documents:
        causes = " ".join(notes) or f"Put {FORMATS} files in it."
        raise InputError(f"{source} holds no document that can be read. {causes}")
    return Corpus(source, documents, notes)


def _contents(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise Unreadable("it is not a regular file.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Unreadable(f"it is larger than {MAX_FILE_BYTES // MEGABYTE} MB, which is the limit. Split it.")
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(f"it cannot be opened ({error.strerror}).") from None


def _read_uploaded(path: Path) -> Corpus:
    try:
        kept = json.loads(path.read_bytes())
        return Corpus(path, [Chunk(**document) for document in kept["documents"]], kept["notes"])
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path} was edited or damaged. Upload the documents again.") from None


def _read_beir(path: Path) -> Corpus:
    if path.stat().st_size > MAX_BEIR_BYTES:
        raise InputError(f"{path} is over 1 GB, too large to index in memory. Put your own retriever behind `http`.")
    documents = []
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
                content = f"{row.get('title') or ''}\n{row['text']}".strip()
                documents.append(Chunk(document_id=str(row["_id"]), content=hide(content)))
            except (ValueError, KeyError, AttributeError):
                raise InputError(f"{path}, line {number}: write one JSON object a line, with _id and text") from None
    if not documents:
        raise InputError(f"{path} holds no documents")
    return Corpus(path, documents, is_beir=True)
