"""Content words, their stems, and how much of one text's wording another has."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

_STOP_WORDS = """
    a about above after again against all also am an and any are as at be because been before being below between both
    but by can cannot could did do does doing down during each either et al for from further had has have having he her
    here hers him his how however i if in into is it its itself just many may me might more most much must my neither no
    nor not of off on once only onto or other our ours out over own per s same shall she should so some such t than that
    the their theirs them then there these they this those through thus to too under until up upon us very via was we
    well were what when where whether which while who whom whose why will with within without would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
_BRITISH_S = re.compile(
    r"(?<=[a-z]{2}(?:al|il|an|on|im|am|ar|or|es|as|it|et|at|gn)i)s(?=(?:e|es|ed|ers?|ing|ations?)\b)"
)
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+")


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def unaccented(text: str) -> str:
    """Without case or accents, on which catalogues differ."""
    return "".join(char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char))


def content_words(text: str) -> list[str]:
    """Each once, in order and as written."""
    return list({word.lower(): word for word in words(text) if word.lower() not in STOP_WORDS}.values())


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(Stemmer.Stemmer("english", 0).stemWord(american(word.lower())))  # Threads may not share a stemmer.


def american(text: str) -> str:
    """With -ize for -ise, so that the two spellings match."""
    return _BRITISH_S.sub("z", text)


def stems(text: str) -> set[str]:
    return {stem(word) for word in content_words(text)}


def coverage(wanted: str, text: str) -> float:
    """The share of `wanted`'s content words that `text` has."""
    needed = stems(wanted)
    return len(needed & stems(text)) / len(needed) if needed else 0.0


def is_mentioned(word: str, folded_text: str) -> bool:
    """Loosely, in any inflection or compound: for telling that a long text never uses the word."""
    root = stem(word)
    return root[: max(4, len(root) - 1)] in folded_text


def greek_spelled_out(text: str) -> str:
    """As people type it: beta2, for β_2."""
    return re.sub(r"([α-ω])_?", lambda letter: _greek_name(letter[1]), text)


def is_name(word: str) -> bool:
    """Whether its spelling alone marks a word as a name: NASA, ResNet, p53."""
    return any(char.isalpha() for char in word) and any(char.isupper() or char.isdigit() for char in word[1:])


def names(text: str) -> list[str]:
    """Words that are names by their spelling, or by a capital inside a sentence."""
    first, *_ = words(text) or [""]
    return [word for word in content_words(text) if is_name(word) or (word[0].isupper() and word != first)]


def telling_words(text: str) -> list[str]:
    """Content words, the likeliest to be rare first: names, then the rest by length."""
    named = names(text)
    return sorted(content_words(text), key=lambda word: (word not in named, not word.isalpha(), -len(word)))


def _greek_name(letter: str) -> str:
    return unicodedata.name(letter).rpartition(" ")[2].lower().replace("lamda", "lambda")
