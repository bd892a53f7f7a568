"""One reading of a text, for every grader: its words, sentences, clauses, negation, quantities and dates.

Readings are cached, and take time in proportion to the text. What depends on the language is in `data/`.
"""
