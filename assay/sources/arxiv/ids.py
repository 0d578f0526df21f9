"""arXiv ids, in every form in which people paste them."""

import re
import reprlib
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from assay.errors import InputError

_WRITTEN_ID = re.compile(
    r"""
    (?:
        arxiv:\s*
      | (?:https?://)?(?:(?:www|export)\.)?arxiv\.org/(?:abs|pdf|html)/(?:arxiv:)?
      | (?:doi:\s*|(?:https?://)?(?:dx\.|www\.)?doi\.org/)?10\.48550/arxiv\.
    )?
    (?:
        (?P<new>\d{4}\.\d{4,5})
      | (?P<archive>[a-z]+(?:-[a-z]+)?)(?:\.[a-z-]+)?/(?P<number>\d{7})
    )
    (?P<version>v[1-9]\d*)?
    (?:\.pdf)?/?(?:[?\#]\S*)?
    """,
    re.VERBOSE | re.ASCII,
)


@dataclass(frozen=True)
class ArxivId:
    base: str
    version: str | None = None

    def __str__(self) -> str:
        return self.base + (self.version or "")

    @property
    def year(self) -> int:
        """The year first posted, with which the number starts. arXiv opened in 1991."""
        digits = int(self.base.rpartition("/")[2][:2])
        return digits + (1900 if digits > 90 else 2000)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read an id, address or DOI. As on arXiv, a subject class is dropped: math.GT/0309136 is math/0309136."""
        match = _WRITTEN_ID.fullmatch(unquote(text).strip().lower())
        if match is None:
            shown = repr(text) if len(text) <= 80 else reprlib.repr(text)
            raise InputError(
                f"{shown} is not an arXiv id: give one such as 1706.03762 or math/0309136v2, or its arxiv.org address."
            )
        return cls(match["new"] or f"{match['archive']}/{match['number']}", match["version"])
