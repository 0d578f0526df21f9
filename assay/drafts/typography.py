"""Evens out how text was typed, so that a word processor's habits change nothing."""

import logging
import re
from functools import lru_cache

from assay.library.extraction.text import clean

# It logs each command that lacks its arguments, which tells a reader of the draft nothing.
logging.getLogger("pylatexenc").setLevel(logging.ERROR)

_PLAIN = str.maketrans("‘’“”„‐‑", '\'\'"""--')


def plain(text: str) -> str:
    return clean(text).translate(_PLAIN)


def formula(latex: str) -> str:
    """Inline mathematics as text, since a claim's figures are often set in it."""
    return latex_text(f"${latex}$")


@lru_cache(maxsize=1024)
def latex_text(latex: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    try:
        # An accent on a dotless i does not compose.
        return re.sub("ı(?=[\u0300-\u036f])", "i", LatexNodes2Text().latex_to_text(latex))
    except (LookupError, AttributeError, TypeError, ValueError):  # A command that lacks its arguments
        return latex
