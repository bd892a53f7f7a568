"""The text of one file, with a line for each paragraph, heading, list item or row of a table.

The text of a PDF comes in the order in which the file stores it, which may differ from the order on the page.
"""

import re
import zipfile
from collections.abc import Callable
from io import BytesIO
from itertools import pairwise
from threading import Lock
from typing import NamedTuple

from bench_core.analysis.wording import counted
from bench_core.documents.running_lines import without_running_lines
from bench_core.language.encodings import detected_encoding
from bench_core.language.splitting import LIST_MARK

MEGABYTE = 2**20
MAX_WORD_TEXT_BYTES = 50 * MEGABYTE

_NOT_CONTENT = ("head", "script", "style", "noscript", "template", "svg", "nav")
_BLOCKS = (
    *("p", "div", "br", "hr", "li", "dt", "dd", "tr", "pre", "blockquote", "caption", "figcaption", "table"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "header", "footer", "aside", "summary", "address"),
)
_CELLS = ("td", "th")
_SPACES = re.compile(r"\s+")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\xad\u200b\ufeff\ufffe\uffff]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_ENDS_A_SENTENCE = re.compile(r"[.!?:。！？][\"'”’)\]]?$")
_NARROWEST_COLUMN = 30
_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"
_PDFIUM = Lock()
"""PDFium is not thread-safe, and the dashboard gives each visitor a thread."""


class Unreadable(Exception):
    """A file that gives no text. The message says why, and what to do, after the file's name."""


class Extracted(NamedTuple):
    text: str
    note: str | None = None
    """What was assumed or left out."""


def extract(data: bytes, suffix: str) -> Extracted:
    if not data:
        raise Unreadable("it is empty.")
    text, note = READERS[suffix](data)
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).translate(_LIGATURES).splitlines())
    text = "\n".join(filter(None, lines))
    if not any(map(str.isalnum, text)):
        raise Unreadable("it holds no text.")
    return Extracted(text, note)


def _decoded(data: bytes) -> Extracted:
    encoding = detected_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise Unreadable("it is not text in a known encoding. Save it as UTF-8.") from None
    if "\x00" in text.rstrip("\x00"):
        raise Unreadable("it is not a text file, whatever its name says.")
    if encoding.startswith("utf") or text.isascii():
        return Extracted(text)
    return Extracted(text, f"it was read as {encoding}. If its letters look wrong, save it as UTF-8.")


def _plain_text(data: bytes) -> Extracted:
    text, note = _decoded(data)
    return Extracted("\n".join(map(_unwrapped, re.split(r"\n\s*\n", text))), note)


def _markdown(data: bytes) -> Extracted:
    from markdown_it import MarkdownIt

    text, note = _decoded(data)
    return Extracted(_text_of_html(MarkdownIt().enable("table").render(text)), note)


def _html(data: bytes) -> Extracted:
    text, note = _decoded(data)
    return Extracted(_text_of_html(text), note)


def _word(data: bytes) -> Extracted:
    import mammoth

    if data.startswith(_OLD_OFFICE_FILE):
        raise Unreadable("it has a password, or is in Word's old format. Save it as .docx, without a password.")
    try:
        parts = zipfile.ZipFile(BytesIO(data)).infolist()
        if sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels"))) > MAX_WORD_TEXT_BYTES:
            raise Unreadable(f"its text unpacks to over {MAX_WORD_TEXT_BYTES // MEGABYTE} MB. Split it.")
        html = mammoth.convert_to_html(BytesIO(data), convert_image=lambda image: []).value
    except Unreadable:
        raise
    except Exception:  # A damaged file raises whatever the zip reader, the XML parser or the converter meets first.
        raise Unreadable("it is damaged, or is not a Word file. Open it in Word, and save it again.") from None
    return Extracted(_text_of_html(html))


def _pdf(data: bytes) -> Extracted:
    import pypdfium2

    texts, scanned = [], 0
    try:
        with _PDFIUM, pypdfium2.PdfDocument(data) as document:
            for page in document:
                texts.append(page.get_textpage().get_text_range())
                if not texts[-1].strip() and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned += 1
                page.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Unreadable("it needs a password. Save a copy without one.") from None
        raise Unreadable("it is damaged, or is not a PDF.") from None
    text = _joined_pages([_unwrapped(page) for page in without_running_lines(texts)])
    if not scanned:
        return Extracted(text)
    if not text.strip():
        raise Unreadable("it is a scan, with no text in it. Run it through OCR first.")
    return Extracted(text, f"no text was read from {counted(scanned, 'scanned page')}. Run it through OCR first.")


def _joined_pages(pages: list[str]) -> str:
    """Join the pages, so that a sentence which goes on overleaf stays on one line."""
    pages = [page for page in pages if page]
    parts = pages[:1]
    for page, following in pairwise(pages):
        goes_on = following[0].islower() and not LIST_MARK.match(following) and not _ENDS_A_SENTENCE.search(page)
        parts += [" " if goes_on else "\n", following]
    return "".join(parts)


def _text_of_html(html: str) -> str:
    from lxml import etree

    root = etree.fromstring(html.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True))
    if root is None:
        return ""
    etree.strip_elements(root, *_NOT_CONTENT, with_tail=False)
    parts = []
    # A row of a table stays on one line, whatever its cells hold, so that a value is not parted from its label.
    open_cells = open_code_blocks = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        step = 1 if event == "start" else -1
        if element.tag in _CELLS:
            open_cells += step
            if event == "start" and element.getprevious() is not None:
                parts.append(" | ")
        elif element.tag in _BLOCKS:
            parts.append(" " if open_cells else "\n")
        if element.tag == "pre":
            open_code_blocks += step
        text = (element.text if event == "start" else element.tail) or ""
        parts.append(text if open_code_blocks else _SPACES.sub(" ", text))
    return "".join(parts)


def _unwrapped(block: str) -> str:
    """Join the lines that were broken only because they had reached the margin."""
    lines = [line.strip() for line in block.splitlines() if line.strip()]
    width = max(map(len, lines), default=0)
    parts = lines[:1]
    for line, following in pairwise(lines):
        is_full = len(line) >= _NARROWEST_COLUMN and len(line) + len(following.split()[0]) >= 0.8 * width
        goes_on = (is_full or following[0].islower()) and not LIST_MARK.match(following)
        parts += [" " if goes_on and not _ENDS_A_SENTENCE.search(line) else "\n", following]
    return "".join(parts)


READERS: dict[str, Callable[[bytes], Extracted]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _plain_text,
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
    ".docx": _word,
}
