"""Which sentences are checkable, and what they claim."""

import pytest

from assay.drafts.reading import read_draft


@pytest.fixture
def read(tmp_path):
    def read(text):
        (path := tmp_path / "draft.md").write_text(text, encoding="utf-8")
        return read_draft(path)

    return read


@pytest.mark.parametrize(
    ("sentence", "claim", "reports"),
    [
        ("Ames et al. (2019) found that removing salt hurts growth.", "Removing salt hurts growth.", True),
        ("However, Ames and Bell (2019) have recently shown that kelp grows.", "Kelp grows.", True),
        ("Ames (2019) showed that mRNA decays.", "mRNA decays.", True),
        ("According to Ames (2019), kelp grows fast.", "Kelp grows fast.", True),
        ("Kelp grows fast, as shown by Ames et al. (2019).", "Kelp grows fast.", True),
        ("A recent study by Ames (2019) suggests that kelp may sink.", "Kelp may sink.", True),
        ("Ames's (2019) results show that kelp sinks.", "Kelp sinks.", True),
        ("Prior work [1] has shown that kelp sinks.", "Kelp sinks.", True),
        ("In cold water, Ames (2019) found that kelp sinks.", "In cold water, kelp sinks.", True),
        ("Ames (2019) found in cold water that kelp sinks.", "In cold water, kelp sinks.", True),
        ("Ames et al. (2017) report 24.8 BLEU on news.", "Ames et al. report 24.8 BLEU on news.", True),
        ("Ames (2019) did not find that kelp sinks.", "Ames did not find that kelp sinks.", True),
        ("Ames (2019) wrongly claims that kelp sinks.", "Ames wrongly claims that kelp sinks.", True),
        ("No study has shown that kelp sinks [1].", "No study has shown that kelp sinks.", False),
        ("[1] reports a gain of 3%.", "The authors report a gain of 3%.", True),
        ("NSP helps [3].", "NSP helps.", False),
        ("Kelp grows fast (3 cm a day; Ames, 2019).", "Kelp grows fast (3 cm a day).", False),
        ("BERT [1] beats ELMo [2], [3].", "BERT beats ELMo.", False),
        ("We follow Ames (2019), who found that kelp sinks.", "Kelp sinks.", True),
        ("Our kelp sinks, like most kelp (Ames, 2019).", "Our kelp sinks, like most kelp.", False),
        ("Water boils at 100 °C.", "Water boils at 100 °C.", False),
        ("- Dropout reduces overfitting in deep networks", "Dropout reduces overfitting in deep networks.", False),
    ],
)
def test_a_claim_is_the_assertion_without_its_citations(read, sentence, claim, reports):
    assert [(each.claim, each.reports) for each in read(sentence).checkable] == [(claim, reports)]


@pytest.mark.parametrize(
    "text",
    [
        "# Kelp grows fast in cold water",
        "Does kelp grow fast (Ames, 2019)?",
        "Section 3 describes the method.",
        "See Ames (2019) for a review.",
        "The rest of the paper is organised as follows.",
        "We propose a new method, and our results are good.",
        "Following Ames (2020), we train with Adam (Bell, 2015).",
        "We use [a solver](https://example.org/solver) for this.",
        "This paper introduces a new method.",
        "I think that kelp is lovely.",
        "Future work will cover other algae.",
        "Ada Ames, University of Somewhere",
        "# Acknowledgements\n\nThe Kelp Trust paid for the boat.",
        "# References\n\nAmes, A. (2019). Kelp grows fast. Nature.",
    ],
)
def test_other_text_is_kept_but_not_checked(read, text):
    draft = read(text)
    assert draft.blocks
    assert draft.checkable == []


def test_they_are_the_authors_just_reported_on(read):
    draft = read(
        "Unlike Bell (2018), Ames et al. (2019) found that kelp sinks. They also found that it rots. "
        "They report a loss of 3%. Otters eat urchins daily. They showed no fear of divers."
    )
    assert [(each.claim, [work.marker for work in each.references]) for each in draft.checkable] == [
        ("Kelp sinks.", ["Ames et al. (2019)"]),
        ("It rots.", ["Ames et al. (2019)"]),
        ("Ames et al. report a loss of 3%.", ["Ames et al. (2019)"]),
        ("Otters eat urchins daily.", []),
        ("They showed no fear of divers.", []),
    ]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Kelp sinks (e.g., Ames et al., 2019, p. 3).", "van Dyke et al. (2020) saw it rot, cf. Fig. 2."],
        ["Kelp sinks. [1]", "It rots.[2, 3]", "It smells. (Ames, 2019)", "[4] reports a loss."],
        ["Kelp holds vitamin D.", "Ames (2019) found more."],
        ["Kelp sinks.", "[1] reports a loss."],
    ],
)
def test_sentences_end_where_a_reader_ends_them(read, sentences):
    assert [each.text for each in read(" ".join(sentences)).blocks[0].sentences] == sentences


def test_a_sentence_that_is_too_long_is_named(read):
    draft = read(f"Kelp sinks fast.\nKelp is {'very ' * 400}long.")
    assert [each.claim for each in draft.checkable] == ["Kelp sinks fast."]
    assert draft.warnings == ["draft.md:2: a sentence of over 2,000 characters is not checked; split it."]
