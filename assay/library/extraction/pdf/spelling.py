"""Mends what typesetting does to words: detached accents and hyphens at the ends of lines."""

import re
from collections import Counter
from collections.abc import Iterable

from assay.library.extraction.text import one_line

_COMBINING = dict(
    zip("´`¨ˆ˜¯ˇ˘˙˚˝¸˛", "\u0301\u0300\u0308\u0302\u0303\u0304\u030c\u0306\u0307\u030a\u030b\u0327\u0328", strict=True)
)
_DETACHED_ACCENT = re.compile(r"([´¨ˆ˜¯ˇ˘˙˚˝¸˛]|(?<=[A-Za-z])`(?=[aeiouı])) ?([^\W\d_ˆˇ])")
_TRAILING_CEDILLA = re.compile(r"([cCsS]) ?¸ ?")
_DETACHED_SLASH = re.compile("\u0338 ?([=∈≡⊂⊆∼])")  # Left apart, ≠ would read as =
_UNDECODED = re.compile("[\ufffd\ue000-\uf8ff]")
_COMPOUND = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_LAST_WORD = re.compile(r"([^\W_]+-)?([^\W_]+)-$")
_FIRST_WORD = re.compile(r"([^\W_]+)(-\w)?")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.)(?:\S*[/_=-])?$")
_CJK = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")


def mend_glyphs(text: str) -> str:
    if text.isascii() and text.isprintable() and "`" not in text:
        return " ".join(text.split())
    text = re.sub("[\xad\u2010]\\s*$", "-", text).replace("\uf0b7", "•")
    text = _DETACHED_SLASH.sub(" \\1\u0338", text)
    text = _TRAILING_CEDILLA.sub("\\1\u0327", _UNDECODED.sub(" ", text))
    return one_line(_DETACHED_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _COMBINING[found[1]], text))


class Vocabulary:
    """A document's own words, which tell a true hyphen from one that only breaks a line."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._words: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        was_broken = False
        for line in lines:
            is_broken = line.endswith("-")
            compounds = _COMPOUND.findall(line.lower())
            for compound in compounds[was_broken : len(compounds) - is_broken]:
                parts = compound.split("-")
                for index, part in enumerate(parts):
                    self._words[part] += 1
                    if index:
                        self._pairs[parts[index - 1], part] += 1
            was_broken = is_broken
        self._prefixes = {head for head, _ in self._pairs}
        self._suffixes = {tail for _, tail in self._pairs}

    def join(self, lines: Iterable[str]) -> str:
        text = ""
        for line in lines:
            text = self.lead_into(text, line) + line
        return text

    def lead_into(self, text: str, line: str) -> str:
        """`text` with the ending that `line` should follow: a space, a true hyphen, or neither."""
        end = text[-200:]
        if not text or _OPEN_ADDRESS.search(end) or (_CJK.match(end[-1]) and _CJK.match(line)):
            return text
        if end[-1] in "–—/" and not end[-2:-1].isspace():
            return text
        head = _LAST_WORD.search(end[-40:]) if end[-1] == "-" else None
        if not head or not (tail := _FIRST_WORD.match(line)):
            return f"{text} "
        if self._words[(head[2] + tail[1]).lower()] == 0 and tail[0] in ("and", "or"):
            return f"{text} "  # "pre- and post-test"
        return text if self._is_hyphenated(head[2], tail[1], in_compound=bool(head[1] or tail[2])) else text[:-1]

    def _is_hyphenated(self, head: str, tail: str, in_compound: bool) -> bool:
        changes_case = tail[0].isupper() != head[-1].isupper()
        head, tail = head.lower(), tail.lower()
        hyphenated, solid = self._pairs[head, tail], self._words[head + tail]
        if hyphenated or solid:
            return hyphenated > solid
        if changes_case or len(head) == 1 or not (head + tail).isalpha():
            return True
        head_is_word, tail_is_word = self._words[head] > 0, self._words[tail] > 0
        if in_compound:
            return head_is_word or tail_is_word or max(len(head), len(tail)) <= 3
        if len(head) < 4 or len(tail) < 4:
            return head in self._prefixes and tail in self._suffixes
        return (head_is_word and (tail_is_word or head in self._prefixes)) or tail in self._suffixes
