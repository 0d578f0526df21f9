import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.errors import InputError
from assay.sources.arxiv.ids import ArxivId

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
bases = st.one_of(
    st.builds("{:04}.{:04}".format, st.integers(704, 9912), st.integers(1, 99999)),
    st.builds("{}/{:07}".format, st.sampled_from(["math", "quant-ph", "solv-int"]), st.integers(1, 9912999)),
)
ids = st.builds(ArxivId, bases, st.none() | st.integers(1, 30).map("v{}".format))


@pytest.mark.parametrize(
    "form",
    [
        " {}\n",
        "arXiv:{}",
        "ARXIV: {}",
        "https://arxiv.org/abs/{}?context=cs#top",
        "http://export.arxiv.org/pdf/{}.pdf",
        "www.arxiv.org/abs/{}/",
        "10.48550/arXiv.{}",
        "https://doi.org/10.48550/ARXIV.{}",
    ],
)
@settings(quick, max_examples=15)
@given(paper=ids)
def test_every_written_form_gives_the_same_id(form, paper):
    assert ArxivId.parse(form.format(paper)) == paper


def test_an_old_id_loses_its_subject_class():
    assert ArxivId.parse("math.GT/0309136v2") == ArxivId("math/0309136", "v2")


@pytest.mark.parametrize(
    "text",
    ["", "bert", "1706.037", "1706.03762v0", "1706.03762\n1810.04805", "../0309136", "example.org/abs/1706.03762"],
)
def test_anything_else_is_refused_with_the_fix(text):
    with pytest.raises(InputError, match="is not an arXiv id: give one such as"):
        ArxivId.parse(text)


@quick
@given(st.text(st.characters(exclude_categories=["Nd"])))
def test_a_refusal_is_one_line(text):
    with pytest.raises(InputError) as refusal:
        ArxivId.parse(text)
    assert len(str(refusal.value).splitlines()) == 1
