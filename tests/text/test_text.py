import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.text import rhetoric
from assay.text.abbreviations import defined_in, in_terms_of, spelled_out
from assay.text.figures import figures, figures_missing_from
from assay.text.matching import locate
from assay.text.sentences import pieces, sentence_ranges, sentences
from assay.text.words import coverage, names

prose = st.text("abcAB12 .,;!?()-\n", max_size=120)


@pytest.mark.parametrize(
    "expected",
    [
        ["Reed et al. (2020) saw 3.5% more, e.g. in Fig. 2.", "We did not."],
        ["It helps on release 1.1.", "Next, we vary it."],
        ["E. coli grew.", "J. R. Reed took vitamin D.", "The rest did not."],
        ["We list two: (i) Kelp grows.", "(ii) Rye does not."],
        ["It binds DNA.", "p53 does too."],
    ],
)
def test_sentences_end_where_a_reader_ends_them(expected):
    assert sentences(" ".join(expected)) == expected


@given(prose)
def test_sentences_and_their_pieces_lose_nothing(text):
    parts = [text[a:b] for bounds in sentence_ranges(text) for a, b in pieces(text, *bounds, lambda t: len(t) <= 10)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(0 < len(part) <= 10 for part in parts)


@pytest.mark.parametrize("quote", ["The efficient yield rose 12%", "The  efﬁcient\nyield rose 12 %"])
def test_a_quote_is_found_despite_spacing_ligatures_and_line_end_hyphens(quote):
    text = "So. The eﬃ-\ncient yield rose 12% in May."
    start, end = locate(quote, text)
    assert text[start:end] == "The eﬃ-\ncient yield rose 12%"


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("rose 92%", "Yield rose 12%."),
        ("rose 1", "Yield rose 12%."),
        ("rose 12", "Yield rose 12.5%."),
        ("5% more", "It gave 2.5% more."),
        ("rows 12", "See rows 1 2."),
        ("for 12 days", "It ran for 1-2 days."),
        ("3 degrees", "It reached -3 degrees."),
        ("stable in air", "It is unstable in air."),
        ("it did rise", "it did not rise"),
        ("102 cells", "10² cells"),
        (" ", "Anything."),
    ],
)
def test_a_quote_with_other_digits_or_words_is_rejected(quote, text):
    assert locate(quote, text) is None


@given(st.lists(st.text("abcd123", min_size=1, max_size=6), min_size=1, max_size=12), st.data())
def test_any_run_of_whole_words_is_found(words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    quote, text = " ".join(words[first : first + 3]), " ".join(words)
    start, end = locate(quote, text)
    assert text[start:end].replace(" ", "") == quote.replace(" ", "")


def test_figures_leave_out_names_citations_and_pointers():
    text = "GPT-3 and p53 (Reed, 2019) gave 1,200 hits, 4.5% of 2 million [12], in Table 5."
    assert [figure.text for figure in figures(text)] == ["1,200", "4.5", "2 million"]


@pytest.mark.parametrize(
    ("claim", "evidence", "missing"),
    [
        ("It has 110 million weights.", "It has 110M weights.", []),
        ("It rose 14%.", "It rose 14.2%.", []),
        ("It rose 14.2%.", "It rose 14%.", ["14.2"]),
        ("It used 8 boats.", "We used eight boats.", []),
        ("It cost 5.3 points.", "Full | 88.4\nAblated | 84.9", ["5.3"]),
    ],
)
def test_a_figure_must_be_in_the_evidence_or_round_from_it(claim, evidence, missing):
    assert [figure.text for figure in figures_missing_from(claim, evidence)] == missing


def test_abbreviations_are_read_from_their_definitions():
    known = defined_in("We log the sea surface temperature (SST) each day (see above).")
    assert known == {"SST": "sea surface temperature"}
    assert in_terms_of("Is sea-surface temperature up?", "SST rose.", known) == "sea surface temperature rose."
    assert in_terms_of("Is SST up?", "The sea surface temperature rose.", known) == "The SST rose."
    assert spelled_out("The SST rose.", known) == "The sea surface temperature rose."


@pytest.mark.parametrize(
    ("sentence", "hearsay"),
    [
        ("It was long believed that kelp needs warmth.", True),
        ("Reed et al. (2020) found that kelp needs warmth.", True),
        ("Earlier studies have suggested that kelp needs warmth.", True),
        ("We show that kelp needs no warmth, in contrast to Reed et al. (2020).", False),
        ("The new strain outgrew the best previously reported ones.", False),
        ("Kelp grew faster in the cold tanks.", False),
    ],
)
def test_what_others_found_is_told_from_a_works_own_result(sentence, hearsay):
    assert rhetoric.reports_others(sentence) is hearsay


@pytest.mark.parametrize(
    "sentence",
    [
        "Smith reports that cold water helps kelp.",
        "However, we find that cold water helps kelp [3].",
        "In Table 5, we show that cold water helps kelp, in contrast to Reed et al. (2020).",
        "Reed and Stone (2020) found that cold water helps kelp.",
    ],
)
def test_the_substance_leaves_out_who_says_it(sentence):
    assert rhetoric.substance(sentence) == "Cold water helps kelp."


@pytest.mark.parametrize(
    "sentence",
    [
        "We do not find that cold water helps kelp.",
        "None of our experiments show that cold water helps kelp.",
        "Nothing shows that cold water helps kelp.",
        "It is false that the data show that cold water helps kelp.",
        "Scores lie in the range [1, 5].",
        "It was signed in Paris (1920).",
    ],
)
def test_the_substance_keeps_denials_and_figures(sentence):
    assert rhetoric.substance(sentence) == sentence


def test_the_substance_keeps_settings_and_other_clauses():
    parts = rhetoric.conjuncts("In mice, we found that it heals and that it itches.")
    assert list(map(rhetoric.substance, parts)) == ["In mice, it heals", "In mice, it itches."]
    assert rhetoric.substance("It hurts, although we find that it heals.") == "It hurts, although it heals."


def test_words_match_across_inflection_and_spelling():
    assert coverage("It generalises", "good generalization") == 1
    assert names("Does Adam beat the p53 baseline?") == ["Adam", "p53"]


def test_a_widely_held_belief_is_not_the_writers_result():
    assert rhetoric.reports_others("The widely held belief is that kelp needs warm water.")
