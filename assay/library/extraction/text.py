"""Decodes bytes as people save them, and cleans the text so that it is safe to store and to print."""

import codecs
import re
import unicodedata
from contextlib import suppress

from assay.errors import UnreadableFileError

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_SAMPLE_BYTES = 65536
_MAX_CONTROL_SHARE = 0.05
_BINARY = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_LINE_BREAK = re.compile("\r\n?|[\v\f\x85]")
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)")
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
    "\U000e0000-\U000e007f]"
)
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NON_ASCII_WORD = re.compile(r"[^\x00-\x7f]{3,}")


def decode_text(data: bytes) -> str:
    """The clean text of a file in any common encoding, with line feeds. Raises UnreadableFileError if it is binary."""
    text = data.decode(_encoding_of(data), errors="replace")
    sample = text[:_SAMPLE_BYTES]
    if len(_BINARY.findall(sample)) > max(2, _MAX_CONTROL_SHARE * len(sample)):
        raise UnreadableFileError("the file holds binary data, not text; save it as PDF, HTML, Markdown or text")
    return clean(text)


def clean(text: str) -> str:
    text = _ESCAPE_SEQUENCE.sub("", _LINE_BREAK.sub("\n", text))
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def match_key(text: str) -> str:
    """Letters and digits only, for comparing two spellings of one title or heading."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def unicode_encoding(data: bytes) -> str | None:
    """The encoding, where the bytes themselves prove it."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    sample = data[:_SAMPLE_BYTES]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 4 and min(even, odd) < len(sample) / 40:
        return "utf-16-be" if even > odd else "utf-16-le"
    with suppress(UnicodeDecodeError):
        data.decode()
        return "utf-8"
    return None


def _encoding_of(data: bytes) -> str:
    if proven := unicode_encoding(data):
        return proven
    as_utf8 = data.decode(errors="replace")
    stray_bytes = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", errors="ignore")) > 2 * stray_bytes + len(data) // 1000:
        return "utf-8"
    # Detectors mistake short Western text for other code pages, so they are asked only about other scripts.
    sample = data[:_SAMPLE_BYTES]
    if sum(map(len, _NON_ASCII_WORD.findall(sample.decode("latin-1")))) < len(sample) / 10:
        return "cp1252"
    from charset_normalizer import from_bytes

    guess = from_bytes(data).best()
    return guess.encoding if guess else "cp1252"
