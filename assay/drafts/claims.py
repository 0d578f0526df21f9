"""Which of a draft's sentences can be checked, and what each asserts once its citations are taken out."""

import re
from dataclasses import dataclass

from assay.drafts.citations import Citation
from assay.drafts.names import byline
from assay.drafts.prose import Sentence
from assay.text import rhetoric

# Cited authors stand between these while a sentence is worked on. Text that was read holds no control characters.
_OPEN, _CLOSE = "\x02", "\x03"
_NAMED = rf"{_OPEN}[^{_CLOSE}]*{_CLOSE}"
_WHO = rf"{_NAMED}(?:(?:,? and|,) {_NAMED})*"
_THEY = r"(?:[Tt]hey|[Hh]e|[Ss]he|[Tt]he(?:se| same)? authors|(?:[Tt]heir|[Tt]h(?:at|e same)) (?:paper|study|work))"
_STUDY = r"(?:works?|stud(?:y|ies)|papers?|results|experiments|analys[ie]s|research|trials?|findings|authors)"
_SOURCE = (
    rf"(?:(?:(?:[\w-]+ ){{0,3}}(?:by|of|from|in) )?{_WHO}(?:(?:'s?)? (?:\w+ )?{_STUDY})?|{_THEY}"
    rf"|(?:[\w-]+ ){{0,3}}(?i:{_STUDY}))"
)
_DOUBTING = r"(?:false|wrong|incorrect|mistaken|erroneous|rare|hard)ly"
_ADVERBS = rf"(?:(?:(?!{_DOUBTING})\w+ly|also|ha(?:ve|s|d)|further|later|then|first) )*"
_SAYS = (
    rf"(?:{rhetoric.SAYS}|sa(?:ys?|id)|wr(?:ites?|ote)|point(?:s|ed)? out"
    r"|(?:assert|contend|explain|warn|posit)(?:s|ed)?)"
)
_LEAD = r"(?P<lead>(?:[^,;]{1,120}, ){0,2}?)"
_FRAMES = tuple(
    re.compile(frame)
    for frame in (
        rf"^{_LEAD}{_SOURCE},? {_ADVERBS}{_SAYS}(?: \w+ly)?(?P<setting> (?:in|on) [^,]{{1,60}}?)? that,? ",
        rf"^{_LEAD}{_WHO} {_ADVERBS}(?:found|finds?|show(?:s|ed)?) (?=[a-z]+ing \w+ [a-z]+s\b)",
        rf"^{_LEAD}(?:[Aa]ccording to|[Aa]s {_ADVERBS}{_SAYS} (?:by|in)) {_WHO}, ",
        rf"^{_LEAD}[Aa]s {_WHO} {_ADVERBS}{_SAYS}, ",
        rf"^{_LEAD}[Ii]t (?:is|was|has been) {_ADVERBS}{_SAYS}(?: (?:by|in) {_WHO})? that ",
        rf"(?P<lead>),? (?:according to|as {_ADVERBS}{_SAYS} (?:by|in)) {_WHO}(?:,|(?=\.?$))",
        rf"(?P<lead>), as {_WHO} {_ADVERBS}{_SAYS}(?:,|(?=\.?$))",
    )
)
_DENIED_OR_OWN = re.compile(r"\b(?:no|not|none|neither|nor|little|few|never|our|my|we)\b", re.IGNORECASE)
_ABOUT_THEM = re.compile(rf"(?:^|, |^(?:While|Although|Whereas|But) )(?:[Tt]he )?{_OPEN}|\b(?:by|in) {_OPEN}")
_GOES_ON = re.compile(rf"^(?:[\w ]{{1,24}}, )?(?P<they>{_THEY}) {_ADVERBS}(?:{_SAYS}|\w+ed|use|train|introduce)\b")
_NEEDS_NOUN = re.compile(r"\b(?:by|of|to|from|following|unlike|like|(?<!-)in|with|(?<!not )see)\s*$", re.IGNORECASE)
_OPENS_CLAUSE = re.compile(r"(?:^|[,;] |\b(?:while|whereas|although|but|as|and) )$", re.IGNORECASE)
_VERB_NEXT = re.compile(rf" {_ADVERBS}(?:{_SAYS}|[a-z]+ed|use[sd]?|introduces?|presents?|trains?|achieves?)\b")
# "[3] reports" has become "Ames et al. reports".
_SINGULAR_VERB = re.compile(
    rf"((?:^|, ){_OPEN}(?:the authors|[^{_CLOSE}]*(?: et al\.| and [^{_CLOSE}]+)){_CLOSE} {_ADVERBS})"
    r"([a-z]{2,}(?:[^aeisu]|[^ihsox]e))s\b"
)
_EMPTY_BRACKET = re.compile(r" ?\((?:[ ,;.]|see|also|e\.g|cf|and|" + _NAMED + r")*\)")
_CONNECTIVE = re.compile(
    r"^(?:(?:(?:More )?[Rr]ecently|Similarly|Likewise|Later|Conversely|Meanwhile|On the other hand), "
    r"|(?:But|Yet|And),? )"
)

_OWN = re.compile(
    r"\b(?:[Ww]e|[Oo]urs?|[Mm]y|us)\b|(?:^|\b[a-z]+,? )(?<!type )(?<!phase )(?<!class )(?<!stage )I\b(?!\.)"
)
_OWN_DOING = re.compile(rf"(?:[^,]{{1,80}}, )?(?:[Ww]e|I) (?!{_ADVERBS}(?:know|note|recall)\b)")
# "We follow Ames (2020), who report X" says that Ames does.
_OWN_LEAD_IN = re.compile(rf"^(?:[Ww]e|I) [^{_OPEN}]*({_WHO}),? who(?= )")
_THIS_TEXT = re.compile(
    r"\b[Tt]h(?:is|e present) (?:paper|work|study|article|section|chapter|thesis|draft|report|note)\b"
)
_SIGNPOST = re.compile(
    r"^(?:In (?:this|the next) (?:section|chapter)"
    r"|\(?See|Cf\.|Consider|Let|Suppose|Assume|Imagine|Please|Refer to|TODO|FIXME|Keywords|Thanks)\b"
    r"|^(?:Table|Fig(?:ure|\.)|Sections?|Appendix|Chapter|Algorithm|Equation) [\dA-Z§(‹]|^‹"
    r"|^For (?:an? |more |further )?(?:\w+ )?(?:review|survey|overview|details|discussion)\b"
    r"|^The (?:rest|remainder|(?:next|following|last) (?:section|chapter|table|figure)s?)\b"
    r"|\b(?:as follows|refer the reader|(?:is|are) (?:\w+ )?available (?:at|from|on))\b"
    r"|\b(?:is|are) (?:described|discussed|given|listed|shown|presented|summari[sz]ed) "
    r"(?:in (?:Table|Fig|Sec|App)|below)"
)
_OPINION = re.compile(
    r"\b(?:future work|in (?:my|our) (?:opinion|view)|hopefully"
    r"|it (?:would|will) be (?:\w+ )?(?:interesting|useful|nice)"
    r"|remains to be seen|(?:is|are) (?:an? )?(?:\w+ )?(?:exciting|fascinating|interesting|beautiful|elegant)"
    r"|(?:more|further) (?:work|research) is needed|ought to|should)\b",
    re.IGNORECASE,
)
_VERB = re.compile(
    r"\b(?:is|are|was|were|ha(?:s|ve|d)|do(?:es)?|did|can(?:not)?|may|will|must|[a-z]{2,}(?:ed|s))\b", re.IGNORECASE
)
_ENDED = re.compile(r"[.!][\"')]*$")
_MIN_WORDS = 3
_MIN_UNPUNCTUATED_WORDS = 5


@dataclass(frozen=True)
class Assertion:
    claim: str
    reports: bool = False
    inherits: bool = False
    """Its source is that of the sentence before."""
    asides: str = ""
    """The words that were dropped though they name others, as in "Unlike Ames (2020), Bell (2021) found that"."""

    def rests_on(self, citation: Citation) -> bool:
        return f"{_OPEN}{citation.who or speaker_of([citation])}{_CLOSE}" not in self.asides


def assertion_of(sentence: Sentence, speaker: str = "") -> Assertion | None:
    """`speaker` is whom the sentence before reported on, if anyone."""
    text = _without_marks(sentence)
    references = [work for citation in sentence.citations for work in citation.references]
    goes_on = _GOES_ON.match(text) if speaker and not references else None
    if goes_on:
        text = f"{text[: goes_on.start('they')]}{_OPEN}{speaker}{_CLOSE}{text[goes_on.end('they') :]}"
    # A link to a tool's or a project's page does not make the writer's own doings someone else's claim.
    cited = bool(goes_on) or any(not work.url or work.entry or work.arxiv_id or work.doi for work in references)
    text = _OWN_LEAD_IN.sub(r"\1", text)
    unframed, asides = _unframed(text) if cited or references else ("", "")
    claim = _finished(unframed or text)
    if text.rstrip("\"')").endswith("?") or not re.search(r"[^\W\d_]{2}", re.sub(_NAMED, "", text)):
        return None
    if not unframed and (_SIGNPOST.search(text) or not (_is_clause(claim) if cited else _states_fact(text))):
        return None
    if not unframed and _OWN_DOING.match(text):  # "We use Adam [3]" is nothing that [3] could say.
        return None
    return Assertion(claim, reports=bool(unframed or _ABOUT_THEM.search(text)), inherits=bool(goes_on), asides=asides)


def speaker_of(citations: list[Citation]) -> str:
    cited = next((citation for citation in citations if citation.who), citations[0])
    return re.sub(r"'s?$", "", cited.who) or " and ".join(filter(None, map(byline, cited.references))) or "the authors"


def _without_marks(sentence: Sentence) -> str:
    text, position = "", 0
    for citation in sentence.citations:
        text += sentence.text[position : citation.start]
        position = citation.end
        rest = sentence.text[position:]
        is_subject = _OPENS_CLAUSE.search(text) and _VERB_NEXT.match(rest) if text else re.match(" [a-z]", rest)
        if citation.keep:
            text += citation.keep
        elif citation.who or (citation.references and (is_subject or _NEEDS_NOUN.search(text[-12:]))):
            text += f"{_OPEN}{citation.who or speaker_of([citation])}{_CLOSE}"
        else:
            text = text.rstrip()
    text = _SINGULAR_VERB.sub(r"\1\2", _EMPTY_BRACKET.sub("", text + sentence.text[position:]))
    return re.sub(r"[,;]+(?=[,;.](?: |$))|(?<=\w\.)\.$", "", text).strip(" ,;")


def _unframed(text: str) -> tuple[str, str]:
    """X, for "Ames found that X", and an opening about others that goes with the frame. Empty if there is no frame."""
    for frame in _FRAMES:
        if (found := frame.search(text)) and not _DENIED_OR_OWN.search(found[0]):
            lead, asides = ("", found["lead"]) if _OPEN in found["lead"] else (found["lead"], "")
            if (setting := found.groupdict().get("setting")) and not re.search(rf"{_STUDY}$|{_OPEN}", setting):
                lead += f"{setting.strip()}, "
            return text[: found.start()] + lead + text[found.end() :].replace(" and that ", " and "), asides
    return "", ""


def _finished(text: str) -> str:
    text = _CONNECTIVE.sub("", rhetoric.substance(text).replace(_OPEN, "").replace(_CLOSE, "")).strip(" ,;:")
    text = re.sub(r'^"([^"]+)"\.?$', r"\1", text)
    if re.match(r"[a-z]+(?:-[a-z]+)*\b(?!-)", text):
        text = text[0].upper() + text[1:]
    return re.sub(r"(?<=al\.)\.$", "", text) if _ENDED.search(text) else f"{text}."


def _is_clause(claim: str) -> bool:
    return len(claim.split()) >= _MIN_WORDS or (" " in claim and bool(_VERB.search(claim)))


def _states_fact(text: str) -> bool:
    words = text.split()
    if any(pattern.search(text) for pattern in (_OWN, _THIS_TEXT, _OPINION)) or text.endswith(":"):
        return False
    if _ENDED.search(text):
        return _is_clause(text) and (
            len(words) > _MIN_WORDS or bool(_VERB.search(text) or rhetoric.states_effect(text))
        )
    is_title = all(not word.islower() for word in words if len(word) > 4)
    return len(words) >= _MIN_UNPUNCTUATED_WORDS and not is_title and bool(_VERB.search(" ".join(words[1:-1])))
