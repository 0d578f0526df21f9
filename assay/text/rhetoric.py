"""What a sentence is doing: giving the writer's result, reporting someone else's, defining, or hedging."""

import re

SAYS = (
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
    rf"\b(?:{SAYS}|questioned|highlights?)\b"
    r"|\b(?:was|were|is|are|been) (?:(?:long|once|often|\w+ly) )*"
    r"(?:believed|thought|assumed|hypothesi[sz]ed|claimed|said|argued)\b"
    r"|\b(?:been (?:\w+ly )?|(?:was|were) previously )(?:shown|found|reported|suggested|proposed)\b"
    rf"|\bthey (?:\w+ )?(?:{SAYS})\b"
    r"|\b(?:conventional wisdom|(?:common|popular|widespread|prevailing|held) (?:belief|view|assumption))\b",
    re.IGNORECASE,
)
_NAMED_OTHERS = re.compile(
    rf"(?:{_AUTHORS}|{_CITATION}) (?:\w+ly |also |have |has |who )*(?:{SAYS}|point(?:s|ed)?)\b"
    rf"|\b(?:(?:{SAYS}) (?:by|in)|According to) (?:{_AUTHORS}|\[\d)"
    rf"|(?:{_CITATION}),? the authors\b|\b(?:showed|found|observed|reported)\b[^.]*(?:{_CITATION})\.$"
)
_THE_AUTHORS = re.compile(r"\b(?:[Tt]he authors|[Tt]hey|[Tt]heir)\b")
_OWN_RESULT = re.compile(
    r"\b(?:we|(?:our|these|the) (?:\w+ )?(?:results?|experiments?|findings|analys[ie]s|data|study)"
    rf"|(?:table|figure) \w+) (?:\w+ly |also |can |have |further |do |first )*(?:{SAYS})\b",
    re.IGNORECASE,
)
_SPECULATION = re.compile(
    r"\b(?:conjectur|hypothesi[sz]|speculat|suspect|motivat|future work|research direction|we (?:believe|hope|expect))",
    re.IGNORECASE,
)
_SETTING = re.compile(
    r"^(?!In (?:comparison|contrast|order|this|that|our))"
    r"(?:In|On|For|With|Without|When|At|Under|Among|If|Beyond|Above|Below|After|Given|During)\b[^,]{3,120},"
    r"|\b(?:only (?:when|if|in|for|on|at|with|among)|unless|except|provided that|as long as|but not)\b"
)
_EFFECT = re.compile(
    r"\b(?:improv|outperform|underperform|degrad|hurt|harm|help|benefi|boost|increas|decreas|reduc|lower|rais|worse"
    r"|better|best\b|higher|faster|slower|cheaper|superior|inferior|poor|gain|drop(?:s|ped)\b|ros[e]\b|ris(?:e|es|ing)\b"
    r"|good\b|fell\b|fall|match(?:es|ed)\b|surpass|exceed|beat|(?:in)?effective|(?:un)?reliable|(?:un)?necessary|needed|fail"
    r"|on par|comparabl|as (?:well|good) as|no (?:\w+ )?(?:effect|difference|change|benefit)|prevent|caus|inhibit"
    r"|promot|impair|enhanc|associated with|(?:more|less|fewer) (?:\w+ ){0,4}than)",
    re.IGNORECASE,
)
_COMPARISON = re.compile(
    r"\b(?:than|as \w+ as|versus|vs|compar(?:ed?|able)|in comparison|(?:out|under)perform\w*|beats?|surpass\w*"
    r"|match\w*|on[ -]par|better|worse|(?:super|infer)ior)\b",
    re.IGNORECASE,
)
_SCALES = {
    "cost": re.compile(r"\b(?:cheap|cost|expensive|pric|afford|memory|storage)|[$€£]", re.IGNORECASE),
    "speed": re.compile(r"\b(?:fast|slow|quick|speed|rapid|latenc|throughput)", re.IGNORECASE),
}
_DEFINITION = re.compile(
    r"\b(?:(?:is|are) (?:defined as|called|known as|an? (?:\w+ ){1,4}(?:for|that|which))|refers? to|denotes?"
    r"|consists? of|stands for|designed to|aims? to|in order to|we (?:also )?(?:propose|introduce|present))\b",
    re.IGNORECASE,
)
_ANNOUNCEMENT = re.compile(
    r"\b(?:we|section \w+|study|paper|experiment) (?:\w+ly |now |next |also |then |first |will )*"
    r"(?:compares?|stud(?:y|ies)|examines?|investigates?|explores?|evaluates?|tests?|describes?|discuss(?:es)?|asks?"
    r"|compared|conduct(?:ed)?|undert(?:ake|ook))\b"
    r"|\bwhether\b|\?$|^To \w+",
    re.IGNORECASE,
)
_SIGNPOST = re.compile(r"(?:Table|Figure|Fig\.|Algorithm) \w+[:.]|Section \w+ |See ")
_LEANS_BACK = re.compile(
    r"(?:(?:However|But|Yet|Also|Thus|Hence|Therefore),? )?"
    r"(?:This|That|These|Those|It|Its|They|Their|Such|Both|He|She)\b"
    r"(?! (?:paper|work|study|article|section)|(?<=It) (?:is|was|has been) (?:\w+ ){1,2}(?:that|to|whether)\b)",
    re.IGNORECASE,
)
_POINTS_AT_SETTING = re.compile(
    r"\b(?:this|these|that|the same) (?:setting|setup|case|condition|experiment|comparison|approach|method)s?\b"
    r"|\bthe (?:former|latter)\b",
    re.IGNORECASE,
)
_RESERVATION = re.compile(
    r"\b(?:however|but|although|though|whereas|while|yet|only|except|unless|until|beyond|depend\w*|not always|some"
    r"|saturat\w+|diminish\w+|no longer)\b",
    re.IGNORECASE,
)
_ABSOLUTE = re.compile(
    r"\b(?:always|never|all|every|any|regardless|whatever"
    r"|no matter|guarantee\w*|universal\w*|in general|completely)\b",
    re.IGNORECASE,
)
_PAST = re.compile(r"\b(?:was|were|had|did|found|\w{3,}(?<!-bas)ed (?:an?|the|\w+er|more|less|\d))\b")
_TURNS = re.compile(r"(?:However|But|Yet|Nevertheless|Nonetheless|That said|Unfortunately)\b")
_EXPLAINS = re.compile(
    r"\b(?:because|due to|explain|possibl|hypothesi|conjectur|suspect|suggest|attribut|reason|may (?:be|have))"
)

_ATTRIBUTION = re.compile(
    rf"^(?:According to {_AUTHORS}, |(?:{_AUTHORS}|{_NAME}) (?:\w+ly |also )?(?:{SAYS})(?= that\b) that "
    rf"|{_AUTHORS} (?:\w+ly |also )?(?:{SAYS}) (?=[a-z]+ing\b))"
)
_OPENER = re.compile(
    r"^(?:[•*–-] |\(?(?:\d|[ivx]+)[.)] |(?:(?:\w+ly )?however|moreover|furthermore|finally|first|second|third|next"
    r"|overall|thus"
    r"|hence|therefore|also|indeed|additionally|in addition|in contrast|by contrast|in summary|in particular|in fact"
    r"|as a result|for example|for instance|nevertheless|interestingly|surprisingly|notably|importantly|specifically"
    r"|here|in this (?:paper|work|study)|(?:as (?:shown|seen) )?(?:in|from) (?:table|figure|fig\.|section) [\w.]+)[,:] "
    r"|here (?=we))",
    re.IGNORECASE,
)
# What stands before the frame is kept if it is a clause of its own, such as a setting. Anything else leaves it whole.
_FRAME = re.compile(rf"^(?P<before>.{{0,160}}?[,;] (?:\w+ )?)??(?:{_OWN_RESULT.pattern}|note),? that,? ", re.IGNORECASE)
_DENIES = re.compile(r"(?:No|None|Nothing|Nobody|Neither|Nowhere|Little|Few)\b")
_POINTER = re.compile(r"\s*\((?:see )?(?:Table|Fig(?:ure|\.)|Section|Appendix) [^()]{1,12}\)")
# Without a year alone or a pair of numbers, which may be part of the claim.
_CLEAR_CITATION = re.compile(rf"\s*(?!\(\d{{4}}\)|\[\d+, ?\d+\])(?:{_CITATION})")
_CONTRAST_WITH_OTHERS = re.compile(
    rf",? (?:in contrast (?:to|with)|contrary to|unlike|in line with|consistent with) {_AUTHORS}"
)


def reports_others(sentence: str, before: str | None = None) -> bool:
    """Whether the sentence passes on what others found or believe, without a result of the writer's own."""
    if _OWN_RESULT.search(sentence):
        return False
    goes_on_about_them = bool(before and cites(before) and _THE_AUTHORS.search(sentence))
    return goes_on_about_them or bool(_OTHERS.search(sentence) or _NAMED_OTHERS.search(sentence))


def cites(sentence: str) -> bool:
    return bool(re.search(_CITATION, sentence))


def without_citations(text: str) -> str:
    return re.sub(rf"\s*(?:{_CITATION})", "", text)


def is_first_person(sentence: str) -> bool:
    return bool(_FIRST_PERSON.search(sentence))


def states_own_result(sentence: str) -> bool:
    return bool(_OWN_RESULT.search(sentence))


def states_effect(sentence: str) -> bool:
    return bool(_EFFECT.search(sentence))


def compares(sentence: str) -> bool:
    return bool(_COMPARISON.search(sentence))


def scales(sentence: str) -> set[str]:
    """What it measures besides quality: being cheaper or faster does not answer whether a thing is better."""
    return {scale for scale, pattern in _SCALES.items() if pattern.search(sentence)}


def takes_issue(sentence: str) -> bool:
    return bool(_CONTRAST_WITH_OTHERS.search(sentence))


def is_effect_word(word: str) -> bool:
    return bool(_EFFECT.match(word))


def is_background(sentence: str) -> bool:
    """A definition, a guess, or the announcement of a question, rather than an answer."""
    return bool(_DEFINITION.search(sentence) or _ANNOUNCEMENT.search(sentence) or _SPECULATION.search(sentence))


def only_points(sentence: str) -> bool:
    """A caption's opening, or a signpost to another part of the text."""
    return bool(_SIGNPOST.match(sentence) or _ANNOUNCEMENT.search(sentence))


def setting(sentence: str) -> str:
    """The words that confine it, such as "On small data sets,"; empty if there are none."""
    text = substance(sentence)
    found = _SETTING.search(text)
    return "" if not found else found.group() if found.start() == 0 else text[found.start() :]


def leans_back(sentence: str) -> bool:
    """Whether its subject is named only in the sentence before."""
    return bool(_LEANS_BACK.match(sentence))


def has_reservation(sentence: str) -> bool:
    return bool(_RESERVATION.search(sentence))


def is_absolute(sentence: str) -> bool:
    return bool(_ABSOLUTE.search(sentence))


def generalizes(sentence: str) -> bool:
    """An effect or comparison that is stated as a rule: in the present tense, and with no setting."""
    return (states_effect(sentence) or compares(sentence)) and not setting(sentence) and not _PAST.search(sentence)


def needs_setting(sentence: str) -> bool:
    """Whether it speaks of a setting that the sentence before lays out."""
    return bool(_POINTS_AT_SETTING.search(sentence))


def qualifies(sentence: str, *, explanations_too: bool) -> bool:
    """Whether it takes back part of the sentence before, or offers a reason for it."""
    return bool(_TURNS.match(sentence) or (explanations_too and _EXPLAINS.search(sentence)))


def conjuncts(sentence: str) -> list[str]:
    """X and Y, for "We find that X and that Y". A setting before them is given to each."""
    frame = _FRAME.match(sentence)
    first, *rest = re.split(r",? and that ", sentence) if frame else [sentence]
    return [first, *(frame.group() + part for part in rest if frame)]


def substance(sentence: str) -> str:
    """What is claimed, without who claims it: X, for "However, we find that X [3]" and "Smith reports that X"."""
    text = sentence if _DENIES.match(sentence) else _ATTRIBUTION.sub("", sentence)
    for noise in (_CONTRAST_WITH_OTHERS, _CLEAR_CITATION, _POINTER):
        text = noise.sub("", text)
    while (shorter := _FRAME.sub(r"\g<before>", _OPENER.sub("", text))) != text:
        text = shorter
    first, *_ = text.split() or [""]
    return (text[0].upper() + text[1:] if first.isalpha() and first.islower() else text) or sentence


def unquoted(statement: str) -> str:
    """X, from `Smith (2020): “X”`."""
    return re.sub(r"^[^“]{1,200}\(\d{4}\): “(.+)”$", r"\1", statement)
