"""What a sentence is doing: giving the writer's result, reporting someone else's, defining, or hedging."""

import re

_SAYS = (
    r"(?:argu|believ|claim|conclud|conjectur|demonstrat|establish|hypothesi[sz]|indicat|not|observ|propos|prov|report"
    r"|reveal|show|stat|suggest|confirm|discover|speculat)(?:e|es|ed|s|n)?|finds?|found|sees?|saw|thought|assumed?"
)
_CITATION = (
    r"\[\d+(?:[,–-]\s*\d+)*\]|\[[A-Z][A-Za-z+]{1,6}\d\d[a-z]?(?:,[^\]]{1,60})?\]"
    r"|\((?:[^()]{0,200}[A-Za-z.], ?| ?)(?:19|20)\d\d[a-z]?\)|\([^()]{0,200}et al\.[^()]{0,40}\)"
)
_NAME = r"[A-ZÀ-Þ][\w'’-]+"
_AUTHORS = rf"{_NAME}(?: et al\.?|(?:,? (?:and|&) {_NAME})?(?= [(\[]))(?: \(\d{{4}}[a-z]?\)| \[\d+\])?"

_FIRST_PERSON = re.compile(
    r"\b(?:[Ww]e|[Oo]urs?|I|[Mm]y)\b|\b[Tt]h(?:is|e present) (?:paper|work|study|article|trial)\b"
)
_OTHERS = re.compile(
    r"\b(?:previous|prior|earlier|past|recent|other|some|several|many|existing) (?:\w+ )?"
    r"(?:works?|stud(?:y|ies)|research(?:ers)?|papers?|authors|reports?|literature)\b[^.]{0,60}?"
    rf"\b(?:{_SAYS}|questioned)\b"
    r"|\b(?:was|were|is|are|been) (?:(?:long|once|widely|commonly|generally|often|previously|originally|traditionally) )*"
    r"(?:believed|thought|assumed|hypothesi[sz]ed|claimed|said|argued)\b"
    rf"|\b(?:been|previously) (?:\w+ly )?(?:shown|reported|suggested|proposed)\b|\bthey (?:\w+ )?(?:{_SAYS})\b"
    r"|\b(?:conventional wisdom|common belief|according to)\b(?! (?:our|the|table|fig))",
    re.IGNORECASE,
)
_NAMED_OTHERS = re.compile(
    rf"(?:{_AUTHORS}|{_CITATION}) (?:\w+ly |also |have |has |who )*(?:{_SAYS})\b|\b(?:{_SAYS}) (?:by|in) (?:{_AUTHORS}|\[\d)"
)
_OWN_RESULT = re.compile(
    rf"\b(?:we|(?:our|these|the) (?:\w+ )?(?:results?|experiments?|findings|analys[ie]s|data|study)|(?:table|figure) \w+)"
    rf" (?:\w+ly |also |can |have |further |do |first )*(?:{_SAYS})\b",
    re.IGNORECASE,
)
_EFFECT = re.compile(
    r"\b(?:improv|outperform|underperform|degrad|hurt|harm|help|benefi|boost|increas|decreas|reduc|lower|rais|worse"
    r"|better|best\b|higher|faster|slower|cheaper|superior|inferior|poor|gain|drop(?:s|ped)\b|ros[e]\b|ris(?:e|es|ing)\b"
    r"|fell\b|fall|match(?:es|ed)\b|surpass|exceed|beat|(?:in)?effective|(?:un)?reliable|(?:un)?necessary|needed|fail"
    r"|on par|comparabl|as (?:well|good) as|no (?:\w+ )?(?:effect|difference|change|benefit)|prevent|caus|inhibit"
    r"|promot|impair|enhanc|associated with|(?:more|less|fewer) (?:\w+ ){0,4}than)",
    re.IGNORECASE,
)
_DEFINITION = re.compile(
    r"\b(?:(?:is|are) (?:defined as|called|known as|an? (?:\w+ ){1,4}(?:for|that|which))|refers? to|denotes?"
    r"|consists? of|stands for|designed to|aims? to|in order to)\b",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(
    r"\b(?:we|section \w+|study|paper|experiment) (?:\w+ly |now |next |also |then |first |will )*"
    r"(?:compares?|stud(?:y|ies)|examines?|investigates?|explores?|evaluates?|tests?|describes?|discuss(?:es)?|asks?)\b"
    r"|\bwhether\b|\?$|^To (?:better )?(?:understand|test|study|examine|assess|evaluate|investigate|determine)\b",
    re.IGNORECASE,
)
_LEANS_BACK = re.compile(
    r"(?:(?:However|But|Yet|Also|Thus|Hence|Therefore),? )?(?:This|That|These|Those|It|Its|They|Their|Such|Both|He|She)\b"
    r"(?! (?:paper|work|study|article|section))",
    re.IGNORECASE,
)
_POINTS_AT_SETTING = re.compile(
    r"\b(?:this|these|that|the same) (?:setting|setup|case|condition|experiment|comparison|approach|method)s?\b"
    r"|\bthe (?:former|latter)\b",
    re.IGNORECASE,
)
_TURNS = re.compile(r"(?:However|But|Yet|Nevertheless|Nonetheless|That said|Unfortunately)\b")
_EXPLAINS = re.compile(
    r"\b(?:because|due to|explain|possibl|hypothesi|conjectur|suspect|suggest|attribut|reason|may (?:be|have))"
)

_ATTRIBUTION = re.compile(
    rf"^(?:According to {_AUTHORS}, |(?:{_AUTHORS}|{_NAME}) (?:\w+ly |also )?(?:{_SAYS})(?= that\b) that "
    rf"|{_AUTHORS} (?:\w+ly |also )?(?:{_SAYS}) (?=[a-z]+ing\b))"
)
_OPENER = re.compile(
    r"^(?:[•*–-] |\(?(?:\d|[ivx]+)[.)] |(?:however|moreover|furthermore|finally|first|second|third|next|overall|thus"
    r"|hence|therefore|also|indeed|additionally|in addition|in contrast|by contrast|in summary|in particular|in fact"
    r"|as a result|for example|for instance|nevertheless|interestingly|surprisingly|notably|importantly|specifically"
    r"|here|in this (?:paper|work|study)|(?:as (?:shown|seen) )?(?:in|from) (?:table|figure|fig\.|section) [\w.]+)[,:] "
    r"|here (?=we))",
    re.IGNORECASE,
)
_FRAME = re.compile(rf"^.{{0,80}}?(?:{_OWN_RESULT.pattern}|\bnote),? that,? ", re.IGNORECASE)
_CONTRAST_WITH_OTHERS = re.compile(
    rf",? (?:in contrast (?:to|with)|contrary to|unlike|in line with|consistent with) {_AUTHORS}"
)


def reports_others(sentence: str) -> bool:
    """Whether the sentence passes on what others found or believe, without a result of the writer's own."""
    if _OWN_RESULT.search(sentence):
        return False
    return bool(_OTHERS.search(sentence) or _NAMED_OTHERS.search(sentence))


def cites(sentence: str) -> bool:
    return bool(re.search(_CITATION, sentence))


def is_first_person(sentence: str) -> bool:
    return bool(_FIRST_PERSON.search(sentence))


def states_own_result(sentence: str) -> bool:
    return bool(_OWN_RESULT.search(sentence))


def states_effect(sentence: str) -> bool:
    return bool(_EFFECT.search(sentence))


def is_effect_word(word: str) -> bool:
    return bool(_EFFECT.match(word))


def is_background(sentence: str) -> bool:
    """A definition, or the announcement of a question, rather than an answer."""
    return bool(_DEFINITION.search(sentence) or _ANNOUNCEMENT.search(sentence))


def leans_back(sentence: str) -> bool:
    """Whether its subject is named only in the sentence before."""
    return bool(_LEANS_BACK.match(sentence))


def needs_setting(sentence: str) -> bool:
    """Whether it speaks of a setting that the sentence before lays out."""
    return bool(_POINTS_AT_SETTING.search(sentence))


def qualifies(sentence: str, *, explanations_too: bool) -> bool:
    """Whether it takes back part of the sentence before, or offers a reason for it."""
    return bool(_TURNS.match(sentence) or (explanations_too and _EXPLAINS.search(sentence)))


def substance(sentence: str) -> str:
    """What is claimed, without who claims it: X, for "However, we find that X [3]" and "Smith reports that X"."""
    text = _CONTRAST_WITH_OTHERS.sub("", _ATTRIBUTION.sub("", sentence))
    text = re.sub(rf"\s*(?:{_CITATION}|\((?:see )?(?:Table|Fig(?:ure|\.)|Section|Appendix) [^()]{{1,12}}\))", "", text)
    while (shorter := _FRAME.sub("", _OPENER.sub("", text))) != text:
        text = shorter
    first, *_ = text.split() or [""]
    return (text[0].upper() + text[1:] if first.isalpha() and first.islower() else text) or sentence
