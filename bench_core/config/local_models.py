"""Finding optional libraries and model files. Whatever is missing is an error with its fix, never a fallback."""

from importlib.util import find_spec
from pathlib import Path

from bench_core.errors import InputError
from bench_core.text import excerpt


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(
            f"{purpose} cannot run without {', '.join(missing)}. In the project's folder, run: pip install '.[{extra}]'"
        )


def model_file(model: str, name: str) -> Path:
    """Return one file of a model that is a folder or a Hugging Face name. It is downloaded once, then read offline."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / name).is_file():
            raise InputError(f"the model folder '{model}' has no {name}. Add it, or name another model.")
        return folder / name

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, name))
    except Exception as error:  # The client raises its own, its HTTP library's and the system's errors.
        raise InputError(
            f"'{model}' is not a folder, and its {name} could not be fetched from Hugging Face "
            f"({excerpt(str(error), 160)}). Check the name and the network, or give a folder that holds the model."
        ) from error
