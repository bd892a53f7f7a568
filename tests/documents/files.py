"""Small PDF and Word files, written byte by byte so that the tests need no library to make them."""

import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

SCAN = None
"""In place of a page's lines, this makes a page that holds only an image."""
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def write_pdf(path, *pages):
    objects = ["<< /Type /Catalog /Pages 2 0 R >>", "", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"]
    kids = []
    for lines in pages:
        if lines is SCAN:
            drawn = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q"
        else:
            shown = (f"<{line.encode('ascii', 'replace').hex()}> Tj T*" for line in lines)
            drawn = f"BT /F1 10 Tf 12 TL 50 780 Td {' '.join(shown)} ET"
        objects.append(f"<< /Length {len(drawn)} >>\nstream\n{drawn}\nendstream")
        page = "/Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >>"
        objects.append(f"<< {page} /Contents {len(objects)} 0 R >>")
        kids.append(f"{len(objects)} 0 R")
    objects[1] = f"<< /Type /Pages /Kids [{' '.join(kids)}] /Count {len(kids)} >>"
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF"
    Path(path).write_bytes((text + table + trailer).encode())


def write_docx(path, *blocks):
    """Each block is a paragraph's text, or a table's row as a list of cells."""

    def paragraphs(text):
        return "".join(f"<w:p><w:r><w:t>{escape(line)}</w:t></w:r></w:p>" for line in text.split("\n"))

    def table(cells):
        return f"<w:tbl><w:tr>{''.join(f'<w:tc>{paragraphs(cell)}</w:tc>' for cell in cells)}</w:tr></w:tbl>"

    body = "".join(paragraphs(block) if isinstance(block, str) else table(block) for block in blocks)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("word/document.xml", f'<w:document xmlns:w="{_WORD}"><w:body>{body}</w:body></w:document>')


def write_handbook(folder="docs"):
    """Write an invented company's documents, one in each format, and return the folder."""
    folder = Path(folder)
    (folder / "hr").mkdir(parents=True)
    (folder / "hr" / "leave.md").write_text(
        "# Leave\n\nEmployees get 25 days of paid leave each year. Unused leave expires on 31 March.\n\n"
        "Sick leave needs a doctor's note after three days. Parental leave lasts 16 weeks.\n"
    )
    (folder / "parking.txt").write_text(
        "The car park closes at 9 pm on weekdays. Parking permits are issued by Omar Haddad."
    )
    (folder / "canteen.html").write_text(
        "<h1>Canteen</h1><p>The canteen serves lunch from noon. Its head chef is Ingrid Falk.</p>"
    )
    write_pdf(
        folder / "travel.pdf",
        [
            "Travel policy",
            "Flights longer than six hours may be booked in business class. Hotel",
            "costs are capped at 140 euros a night.",
        ],
    )
    write_docx(
        folder / "laptops.docx", "Laptops are replaced every four years. A lost laptop must be reported to Omar Haddad."
    )
    return folder
