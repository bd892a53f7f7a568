import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench_core.documents.bm25 import Bm25Index
from bench_core.documents.corpus import read_corpus
from bench_core.documents.formats import READERS, Unreadable, extract
from bench_core.documents.passages import count_words, split_document
from bench_core.documents.running_lines import without_running_lines
from bench_core.errors import InputError
from bench_core.schema import Chunk
from tests.documents.files import SCAN, write_docx, write_handbook, write_pdf

WRAPPED = [
    "Refunds",
    "A refund is paid within 14 days of the day on which the goods reach",
    "Leeds. Postage is not refunded.",
]
TEXT = "Refunds\nA refund is paid within 14 days of the day on which the goods reach Leeds. Postage is not refunded."


def test_every_format_gives_the_same_text():
    title, first, second = WRAPPED
    Path("docs").mkdir()
    Path("docs/a.md").write_text(f"# {title}\n\n{first.replace('14 days', '[**14** days](terms.md)')}\n{second}\n")
    Path("docs/b.TXT").write_text("\r\n".join(WRAPPED), encoding="utf-16")
    Path("docs/c.html").write_text(
        f"<head><title>Shop</title></head><nav>Home</nav><h1>{title}</h1><script>let a;</script><!-- old -->"
        f"<p>{first}\n  <b>{second}</b></p>"
    )
    write_pdf("docs/d.pdf", WRAPPED)
    write_docx("docs/e.docx", title, f"{first} {second}")
    corpus = read_corpus("docs")
    assert [document.content for document in corpus.documents] == [TEXT] * 5 and not corpus.notes


def test_a_pdf_s_running_headers_footers_and_page_numbers_are_left_out():
    bodies = ["Hotels are paid up to", "a limit of 90 euros.", "Taxis need a receipt."]
    pages = [["Travel policy 2026", body, "Internal", f"Page {n} of 3"] for n, body in enumerate(bodies, 1)]
    write_pdf("travel.pdf", ["Travel at Acme."], *pages)
    text = read_corpus("travel.pdf").documents[0].content
    assert text == "Travel at Acme.\nHotels are paid up to a limit of 90 euros.\nTaxis need a receipt."


def test_left_and_right_pages_may_have_headers_of_their_own():
    bodies = [f"About {letter}." for letter in "abcdef"]
    pages = [f"{['Acme', 'Handbook'][n % 2]}\n- {n + 700} -\n{body}" for n, body in enumerate(bodies)]
    assert without_running_lines(pages) == bodies


@pytest.mark.parametrize(
    "pages",
    [
        ["Title\nText.\n1"],
        ["The same notice."] * 3,
        [f"Plan {3 * n} costs {n + 7} euros\nPlan {3 * n + 1} costs {n + 8} euros" for n in range(4)],
        [f"Invoice {n + 1001}\nTo {name}" for n, name in enumerate("abc")],
        [f"About {name}.\nIt needs approval.\nAsk {name}." for name in "abc"],
    ],
)
def test_text_that_only_resembles_a_running_line_is_kept(pages):
    assert without_running_lines(pages) == pages


def test_a_row_of_a_table_stays_on_one_line():
    write_docx("plans.docx", ["Pro", "99 euros\na month"])
    Path("plans.md").write_text("| Plan | Price |\n|---|---|\n| Pro | 99 euros a month |\n")
    for name in ("plans.docx", "plans.md"):
        assert read_corpus(name).documents[0].content.splitlines()[-1] == "Pro | 99 euros a month"


def test_each_file_that_gives_no_text_is_named_with_its_cause(monkeypatch):
    monkeypatch.setattr("bench_core.documents.corpus.MAX_FILE_BYTES", 5000)
    monkeypatch.setattr("bench_core.documents.formats.MAX_WORD_TEXT_BYTES", 5000)
    folder = write_handbook()
    write_pdf(folder / "scan.pdf", SCAN)
    write_pdf(folder / "part.pdf", ["One page of text."], SCAN)
    write_docx(folder / "long.docx", "word " * 2000)
    contents = {
        "empty.md": b"",
        "blank.html": b"<html><script>draw()</script></html>",
        "broken.pdf": b"%PDF-1.4 and then nothing",
        "broken.docx": b"PK but no archive",
        "locked.docx": b"\xd0\xcf\x11\xe0 an encrypted package",
        "huge.txt": b"word " * 2000,
        "image.txt": b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(range(256)),
        "old.txt": "Les employés ont droit à vingt journées de congé payé, déjà acquises.".encode("cp1252"),
        "keys.md": b"The key is sk-proj-4f9Xk2LmQ8vT7bNc1RzW6yHs3JdPa0Ue5GiKo.",
        "slides.pptx": b"PK",
        "~$laptops.docx": b"lock",
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    corpus = read_corpus(folder)
    notes = "\n".join(corpus.notes)
    for said in (
        *("scan.pdf was left out: it is a scan", "part.pdf: no text was read from 1 scanned page"),
        *("empty.md was left out: it is empty", "blank.html was left out: it holds no text"),
        *("broken.pdf was left out: it is damaged", "broken.docx was left out: it is damaged"),
        *("locked.docx was left out: it has a password", "huge.txt was left out: it is larger"),
        *("long.docx was left out: its text unpacks", "image.txt was left out: it is not"),
        *("old.txt: it was read as cp125", "keys.md: a secret", "were left out: slides.pptx."),
    ):
        assert said in notes
    text = " ".join(document.content for document in corpus.documents)
    assert len(corpus.documents) == 8 and "congé payé" in text and "sk-proj" not in text


def test_a_folder_with_nothing_to_read_is_refused():
    Path("docs").mkdir()
    write_pdf("docs/scan.pdf", SCAN)
    with pytest.raises(InputError, match=r"holds no document that can be read\. scan\.pdf .* OCR"):
        read_corpus("docs")
    with pytest.raises(InputError, match="no folder or file"):
        read_corpus("absent")


def test_the_fingerprint_goes_by_names_and_text_alone():
    first = read_corpus(write_handbook()).fingerprint
    shutil.copytree("docs", "copy")
    os.utime("copy/parking.txt", (0, 0))
    Path("copy/questions.csv").write_text("question")
    assert read_corpus("copy").fingerprint == first
    Path("copy/parking.txt").rename("copy/cars.txt")
    renamed = read_corpus("copy").fingerprint
    Path("copy/cars.txt").write_text("The car park is closed.")
    assert len({first, renamed, read_corpus("copy").fingerprint}) == 3


@settings(max_examples=25)
@given(st.sampled_from(sorted(READERS)), st.binary(max_size=200) | st.text(max_size=200).map(str.encode))
def test_any_bytes_give_text_or_a_cause(suffix, data):
    try:
        assert extract(data, suffix).text.strip()
    except Unreadable as error:
        assert str(error).startswith("it")


@given(
    st.lists(st.sampled_from(["Dr.", "word", "end.", "\n", "Why?", "北京大学。", "3.5"])).map(" ".join),
    st.integers(1, 9),
)
def test_passages_hold_all_of_the_text_once_and_keep_to_their_size(text, size):
    passages = [each.content for each in split_document(Chunk(document_id="d", content=text), size)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < count_words(passage) <= size for passage in passages)


def test_a_passage_ends_with_a_sentence():
    passages = split_document(Chunk(document_id="d", content="Ask Dr. Lee first. Then wait a day. Go."), 6)
    assert [(each.document_id, each.content) for each in passages] == [
        ("d#1", "Ask Dr. Lee first."),
        ("d#2", "Then wait a day. Go."),
    ]


def test_a_script_without_spaces_can_be_searched():
    texts = ["员工每年有二十五天带薪假期。", "停车场晚上九点关闭。"]
    index = Bm25Index([Chunk(document_id=str(number), content=text) for number, text in enumerate(texts)])
    assert [each.document_id for each in index.search("停车场几点关闭？", 2)] == ["1"]
