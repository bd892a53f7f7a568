import pytest

from bench_core.config import local_models
from bench_core.errors import InputError
from bench_core.targets import nli


def test_a_missing_extra_names_the_fix(monkeypatch):
    monkeypatch.setenv(nli.MODEL_VARIABLE, "not-loaded-before")
    monkeypatch.setattr(local_models, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=r"\.\[nli\]"):
        nli.entailment([("a", "b")])


def test_an_empty_model_folder_is_refused(monkeypatch, tmp_path):
    pytest.importorskip("torch", reason="needs the nli extra")
    monkeypatch.setenv(nli.MODEL_VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match="could not be loaded"):
        nli.load_model()


def test_inferences_come_back_in_order():
    try:
        nli.load_model()
    except InputError as error:
        pytest.skip(str(error))
    premise = "A man is playing a guitar on a stage."
    hypotheses = ["Somebody is playing a musical instrument.", "The man is famous.", "Nobody plays.", "Nobody plays."]
    inferences = nli.entailment([(premise, hypothesis) for hypothesis in hypotheses])
    assert [each.index(max(each)) for each in inferences] == [0, 1, 2, 2]
