"""A team's documents: reading their files, splitting them into passages, and searching those.

Files are read with PDFium, mammoth and lxml, because these are small enough to be ordinary dependencies.
"""
