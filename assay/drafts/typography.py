"""Evens out how text was typed, so that a word processor's habits change nothing."""

from assay.library.extraction.text import clean

_PLAIN = str.maketrans("‘’“”„‐‑", '\'\'"""--')


def plain(text: str) -> str:
    return clean(text).translate(_PLAIN)


def formula(latex: str) -> str:
    """Inline mathematics as text, since a claim's figures are often set in it."""
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        return str(LatexNodes2Text().latex_to_text(f"${latex}$"))
    except (IndexError, KeyError, AttributeError, TypeError, ValueError):  # A macro that lacks its arguments
        return latex
