"""Plain words for a search service, with nothing in them that it could take for an operator."""

import re
import textwrap
import unicodedata

from assay.library.extraction.text import one_line
from assay.text.rhetoric import is_effect_word
from assay.text.words import content_words, telling_words

_WORDS_PER_QUERY = (8, 4, 2)
# Eight words of this length stay within Wikipedia's 300 characters.
_LONGEST_WORD = 36
_LONGEST_SENTENCE = 400
_SYNTAX = re.compile(r"""[!:"“”<>|*~^?\\()\[\]{}]|(?<!\S)[-+]+""")
_OPERATOR = re.compile(r"\b(?:AND|OR|NOT)\b")


def subject_first(query: str) -> list[str]:
    """A work that disputes "X increases Y" shares its subject and not its verb, so the verb is the first to go."""
    return sorted(telling_words(query), key=lambda word: is_effect_word(word) or word.lower() == "evidence")


def keyword_queries(query: str) -> list[str]:
    """For services that want every word to match. From strict to loose: the most telling words are dropped last."""
    in_order, telling = content_words(query), subject_first(query)
    choices = ([word for word in in_order if word in telling[:count]] for count in _WORDS_PER_QUERY)
    return list(dict.fromkeys(" ".join(word.lower()[:_LONGEST_WORD] for word in words) for words in choices if words))


def sentence_query(query: str) -> str:
    """For web search engines, which read a whole question. Empty if it has no words."""
    text = one_line(unicodedata.normalize("NFKC", query))
    while _SYNTAX.search(text):
        text = one_line(_SYNTAX.sub(" ", text))
    text = _OPERATOR.sub(lambda operator: operator[0].lower(), text)
    return textwrap.wrap(text, _LONGEST_SENTENCE)[0] if any(map(str.isalnum, text)) else ""
