import pytest

from assay.library.bibtex import parse_bib

GOOD = "@article{good, title={Kelp}, author={Ames, Ada}, year=2020}\n"


def entry(fields, before=""):
    bib = parse_bib(f"{before}@article{{key,\n{fields}\n}}", "refs.bib")
    assert bib.problems == []
    return bib.entries[-1]


@pytest.mark.parametrize(
    ("written", "authors", "marker"),
    [
        ("Ames, Ada", ["Ada Ames"], "Ames (2019)"),
        ("Ada Ames and\n   Bo Bell", ["Ada Ames", "Bo Bell"], "Ames and Bell (2019)"),
        ("Ames, A. and Bell, B. and Cole, C.", ["A. Ames", "B. Bell", "C. Cole"], "Ames et al. (2019)"),
        ("Ames, Ada and others", ["Ada Ames"], "Ames et al. (2019)"),
        (
            r"M{\"u}ller, {\L}ukasz and Garc{\'\i}a, Jos\'{e}",
            ["Łukasz Müller", "José García"],
            "Müller and García (2019)",
        ),
        ("van der Berg, Jr., Jan", ["Jan van der Berg"], "van der Berg (2019)"),
        ("family=Berg, given=Jan, prefix=van der, useprefix=true", ["Jan van der Berg"], "van der Berg (2019)"),
        ("{Food and Farming Office}", ["Food and Farming Office"], "Food and Farming Office (2019)"),
        ("", [], "Kelp (2019)"),
    ],
)
def test_names(written, authors, marker):
    reference = entry(f"AUTHOR = {{{written}}}, title = {{Kelp}}, date = {{2019-05-24}}").reference
    assert (reference.authors, reference.marker, reference.year) == (authors, marker, 2019)


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("{{{KELP:}} a\n   {Survey}}", "KELP: a Survey"),
        (r'"Gr{\"o}{\ss}e = 5% of {R&D} # 1"', "Größe = 5% of R&D # 1"),
        (r"{\texttt{kelp} in \emph{cold} \mkbibemph{seas} \& $\beta$}", "kelp in cold seas & β"),
        ("{Kelp} % to be checked", "Kelp"),
    ],
)
def test_titles_are_plain_text(written, title):
    assert entry(f"title = {written}").reference.title == title


@pytest.mark.parametrize(
    ("fields", "arxiv_id"),
    [
        ("journal={arXiv preprint arXiv:2101.00001}", "2101.00001"),
        ("journal={CoRR}, volume={abs/2101.00001}", "2101.00001"),
        ("eprint={2101.00001v2}, archivePrefix={arXiv}", "2101.00001"),
        ("eprint={math.GT/0309136}, eprinttype={arxiv}", "math/0309136"),
        ("doi={10.48550/ARXIV.2101.00001}", "2101.00001"),
        ("url={http://arxiv.org/abs/2101.00001}", "2101.00001"),
        ("note={arXiv:2101.00001 [cs]}", "2101.00001"),
        ("eprint={2101.00001}, eprinttype={hdl}", None),
        ("doi={10.1145/3292.33307}, abstract={Unlike arXiv:2101.00001}", None),
    ],
)
def test_arxiv_ids(fields, arxiv_id):
    found = entry(fields)
    assert (found.reference.arxiv_id, found.venue) == (arxiv_id, None)


def test_addresses_lose_their_escapes():
    reference = entry(r"doi={https://doi.org/10.1000/A\_1}, howpublished={\url{https://x.org/a{\_}b?c=1\&d}}").reference
    assert (reference.doi, reference.url) == ("10.1000/a_1", "https://x.org/a_b?c=1&d")


@pytest.mark.parametrize(
    ("written", "files"),
    [
        (
            "Full Text:files/1/a b.pdf:application/pdf;Page:files/2/a.html:text/html",
            ["files/1/a b.pdf", "files/2/a.html"],
        ),
        (r"PDF:C\:\\Users\\a\\b.pdf:application/pdf", [r"C:\Users\a\b.pdf"]),
        (r"Ames\: Kelp:/home/a/b\;c.pdf:application/pdf", ["/home/a/b;c.pdf"]),
        ("/home/a/b.pdf;/home/a/c.pdf", ["/home/a/b.pdf", "/home/a/c.pdf"]),
        (r"C:\Users\a\b.pdf", [r"C:\Users\a\b.pdf"]),
        (r":a.pdf:PDF;:http\://arxiv.org/pdf/2101.00001v1:PDF", ["a.pdf"]),
        (r":C$\backslash$:/Users/M{\"{u}}ller/a{\_}b.pdf:pdf", ["C:/Users/Müller/a_b.pdf"]),
    ],
)
def test_attachments(written, files):
    assert entry(f"file = {{{written}}}").files == files


def test_strings_are_joined_and_a_parent_lends_its_details():
    assert (
        entry('booktitle = "Proc. " # ICK # { 2019}', before='@String{ick = "Kelp Days"}\n').venue
        == "Proc. Kelp Days 2019"
    )
    child = entry("title={Kelp}, crossref={days}", before="@proceedings{days, booktitle={Kelp Days}, year=2019}\n")
    assert (child.venue, child.reference.year) == ("Kelp Days", 2019)


def test_comments_and_a_repeated_field_are_no_problem():
    before = "% @article{old,\n%  title={Old}\n% }\n@Comment{jabref-meta: databaseType:bibtex;}\nBy ada@x.org\n"
    assert entry("title={A}, % sure\n year=2019,\n title={B}", before).reference.marker == "A (2019)"


@pytest.mark.parametrize(
    "broken",
    [
        "@article{bad, title={Never closed,\n",
        "@article{bad, title={No comma} year={2019}}\n",
        "@article{bad title={No comma}}\n",
        "@article{, title={No key}}\n",
        "@article bad, title={No brace}}\n",
        "@article{good, title={The same key}}\n",
    ],
)
def test_a_broken_entry_is_named_by_its_line_and_the_rest_is_read(broken):
    bib = parse_bib(f"\ufeff{GOOD}\n{broken}{GOOD.replace('good', 'last')}".replace("\n", "\r\n"), "refs.bib")
    assert [(each.key, each.reference.title) for each in bib.entries] == [("good", "Kelp"), ("last", "Kelp")]
    [problem] = bib.problems
    assert problem.startswith("refs.bib:3: the entry ")
