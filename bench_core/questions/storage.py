"""Question sets in the workspace, a JSON file for each. They are paid for and reviewed, so they are no cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from bench_core.errors import InputError, StoreError, suggest
from bench_core.questions.sets import QuestionSet
from bench_core.store.database import Store
from bench_core.tasks.dataset import replace_file
from bench_core.tasks.saved import safe_name, saved_versions

_LOCK = ".questions"


def _folder(store: Store) -> Path:
    return store.workspace / "datasets" / "questions"


def _files(store: Store) -> dict[str, Path]:
    """Return each set's file by name, newest first. A file's name is the time that its set was made, and that name."""
    paths = sorted(_folder(store).glob("*.*.json"), reverse=True)
    return {path.stem.partition(".")[2]: path for path in paths}


def set_names(store: Store) -> list[str]:
    """Return the names of the question sets, newest first."""
    return list(_files(store))


def load_set(store: Store, name: str) -> QuestionSet:
    files = _files(store)
    if name not in files:
        raise InputError(f"there is no question set '{name}'. {suggest(name, files)}")
    path = files[name]
    try:
        return QuestionSet.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        raise InputError(f"{path} cannot be read: it was edited or damaged.") from None


def add_set(store: Store, new: QuestionSet) -> str:
    """Store a new set, and return its name. That gets a suffix if another set or a saved dataset has it."""
    wanted = safe_name(new.name)[:55]
    with store.lock(_LOCK):
        taken = {*set_names(store), *saved_versions(store.workspace)}
        names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
        name = next(name for name in names if name not in taken)
        _write(store, new.model_copy(update={"name": name}))
    return name


@contextmanager
def changing(store: Store, name: str) -> Iterator[QuestionSet]:
    """Yield the set as it is now, and store it afterwards. Nobody else's change can come in between."""
    with store.lock(_LOCK):
        found = load_set(store, name)
        yield found
        _write(store, found)


def _write(store: Store, questions: QuestionSet) -> None:
    made = "".join(filter(str.isdigit, questions.created_at))
    path = _folder(store) / f"{made}.{questions.name}.json"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, questions.model_dump_json().encode())
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror}") from None
