import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from bench_core.checks.metrics.similarity import embedding_similarity, local_embedder, tfidf_similarity
from bench_core.config import local_models
from bench_core.errors import InputError
from bench_core.language.folding import tokens

texts = st.lists(st.sampled_from(["the", "Cat", "cat", "sat", "東京", "café", "3.5"]), min_size=1).map(" ".join)


@given(texts, texts)
def test_tfidf_equals_scikit_learn_fitted_on_the_pair(first, second):
    vectors = TfidfVectorizer(analyzer=tokens).fit_transform([first, second]).toarray()
    assert tfidf_similarity(first, ["another reference", second])[1] == pytest.approx(vectors[0] @ vectors[1])


def test_text_without_words_is_like_nothing():
    assert tfidf_similarity("", ["", "cat"]) == [0, 0]


def test_default_graders_import_no_heavy_library():
    code = (
        "import sys, bench_core.checks.truthfulness.truthful_answer, bench_core.checks.metrics.hf_metrics;"
        "print(sorted({'sklearn', 'scipy', 'evaluate', 'torch', 'onnxruntime'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


@pytest.fixture
def compass():
    """A scripted embedder that records what it was asked for."""
    vectors = {"north": [0, 2], "south": [0, -1], "north-east": [3, 3], "nowhere": [0, 0]}

    def embed(texts):
        embed.calls.append(texts)
        return [vectors[text] for text in texts]

    embed.calls = []
    return embed


def test_embedding_cosine_is_floored_and_blank_text_is_not_sent(compass):
    similarity = embedding_similarity(compass)
    assert similarity("north", ["north", "north-east", "south", "nowhere", " "]) == pytest.approx(
        [1, 0.5**0.5, 0, 0, 0]
    )
    assert similarity("", ["north"]) == [0]
    assert compass.calls == [["north", "north-east", "south", "nowhere"]]


def test_the_least_recently_used_vector_is_dropped(compass):
    similarity = embedding_similarity(compass, cache_size=2)
    for answer in ("south", "north-east", "south"):
        similarity(answer, ["north"])
    assert compass.calls == [["south", "north"], ["north-east"], ["south"]]


def test_a_missing_extra_names_the_fix(monkeypatch):
    monkeypatch.setattr(local_models, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=r"\.\[local\]"):
        local_embedder()


def test_an_unusable_model_folder_is_refused(tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(InputError, match=r"has no tokenizer\.json"):
        local_embedder(str(tmp_path))
    (tmp_path / "onnx").mkdir()
    for name in ("tokenizer.json", "onnx/model.onnx"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(InputError, match="could not be read"):
        local_embedder(str(tmp_path))
    with pytest.raises(InputError, match="is not a folder"):
        local_embedder(str(tmp_path / "absent"))


def test_local_embeddings_see_a_paraphrase():
    try:
        similarity = embedding_similarity(local_embedder())
    except InputError as error:
        pytest.skip(str(error))
    paraphrase, unrelated = similarity("The film was great", ["An excellent movie", "Copper conducts electricity"])
    assert paraphrase > 0.6 > 0.2 > unrelated
