import pytest

from tests.support.notes import KELP_RESULT
from tests.support.pdfs import make_pdf
from tests.support.scholar_servers import jats
from tests.support.site_server import page

BARE = make_pdf([KELP_RESULT])
DETAILS = "title={Kelp in Tanks}, author={Reed, Mia and Stone, Bo}, year=2022, journal={Sea Letters}"
ON_ARXIV = "@article{posted, journal={arXiv preprint arXiv:2101.00001}}"


@pytest.fixture
def bib(tmp_path):
    def write(*entries, **pdfs):
        (tmp_path / "files").mkdir(exist_ok=True)
        for name, data in pdfs.items():
            (tmp_path / "files" / f"{name}.pdf").write_bytes(data)
        (path := tmp_path / "refs.bib").write_text("\n".join(entries), encoding="utf-8")
        return path

    return write


def attached(key="reed22", details=DETAILS, file="PDF:files/a.pdf:application/pdf"):
    return f"@article{{{key}, {details}, file={{{file}}}}}"


def by_key(assay):
    return {key: work for work in assay("list", "--json").json() for key in work["citation_keys"]}


def test_each_kind_of_entry_is_added_once_under_its_key(assay, bib, arxiv, catalogue, site, monkeypatch):
    monkeypatch.setenv("ASSAY_PRIVATE_HOSTS", "127.0.0.1")
    arxiv.add("2101.00001v1", "Urchins", "Urchins graze.", make_pdf(["Urchins graze on kelp at night."]))
    catalogue.add("10.1000/otter", "Otters", "Otters eat.", xml=jats(Results="Otters eat urchins all day."))
    url = site.put("/seals", page("Seals sleep in kelp forests."))
    path = bib(
        attached(details=DETAILS + ", doi={10.1000/KELP}"),
        ON_ARXIV,
        "@article{otter, doi={10.1000/otter}}",
        f"@online{{seals, url={{{url}}}}}",
        a=BARE,
    )
    assert assay("add", path).out == "Added 4 sources.\n"
    works = by_key(assay)
    details = [works["reed22"][name] for name in ("title", "authors", "year", "doi", "venue")]
    assert details == ["Kelp in Tanks", ["Mia Reed", "Bo Stone"], 2022, "10.1000/kelp", "Sea Letters"]
    assert (works["posted"]["title"], works["otter"]["title"], works["seals"]["locator"]) == ("Urchins", "Otters", url)
    assert "reed22" in assay("list").out
    assert "Cited as posted" in assay("info", "2101.00001").out
    assert assay("info", "2101.00001", "--json").json()["citation_keys"] == ["posted"]

    requests = len(arxiv.requests), len(site.requests)
    assert assay("add", path).out == "Added 0 sources; 4 already there.\n"
    assert (by_key(assay), (len(arxiv.requests), len(site.requests))) == (works, requests)


def test_entries_that_cannot_be_had_are_listed_and_the_rest_are_kept(assay, bib, site):
    path = bib(
        "@book{bare, title={Only a Title}}",
        attached("gone", file="files/gone.pdf"),
        attached("empty", file=":files/empty.pdf:PDF"),
        ON_ARXIV,
        f"@online{{inside, url={{{site.put('/wiki', page(KELP_RESULT))}}}}}",
        attached(),
        "@article{broken, title={Never closed",
        a=BARE,
        empty=b"",
    )
    problems = assay("add", path, "--json").json(status=3)["problems"]
    reasons = {7: "cannot be read", 1: "no PDF", 2: "does not exist", 3: "empty", 4: "no paper", 5: "PRIVATE_HOSTS"}
    for problem, (line, reason) in zip(problems, reasons.items(), strict=True):
        assert problem.startswith(f"{path}:{line}: ")
        assert reason in problem
    assert (list(by_key(assay)), site.requests) == (["reed22"], [])


def test_a_file_with_no_entries_is_refused(assay, bib):
    assert "holds no entries" in assay("add", bib("TY  - JOUR")).refusal()
    assert "does not exist" in assay("add", "absent.bib").refusal()


def test_a_lost_attachment_gives_way_to_the_arxiv_id(assay, bib, arxiv):
    arxiv.add("2101.00001v1", "Kelp", "We grew kelp.", BARE)
    outcome = assay("add", bib(attached(details="eprint={2101.00001}", file=r"C:\Papers\a.pdf")))
    assert (outcome.status, by_key(assay)["reed22"]["source_id"]) == (0, "2101.00001")
    assert r"C:\Papers\a.pdf does not exist" in outcome.err


def test_a_folder_fetches_nothing_and_its_files_gain_details_from_the_bib_later(assay, bib, arxiv, tmp_path):
    mendeley = f":{str(tmp_path).lstrip('/')}/files/a.pdf:pdf"
    path = bib(attached(file=mendeley), attached("again", "title={Kelp}, year=2020"), a=BARE)
    (tmp_path / "more.bib").write_text(ON_ARXIV)
    [source_id] = assay("add", tmp_path, "--json").json()["added"]
    assert (by_key(assay), arxiv.requests) == ({}, [])

    assert assay("add", path, "--json").json()["updated"] == [source_id]
    assert assay("add", path).out == "Added 0 sources; 2 already there.\n"
    [work] = assay("list", "--json").json()
    assert (work["title"], work["citation_keys"]) == ("Kelp in Tanks", ["again", "reed22"])
    assert assay("search", "kelp growth", "--json").json()[0]["title"] == "Kelp in Tanks"


def test_the_year_stays_the_one_first_posted_and_a_held_work_needs_no_id(assay, bib, arxiv):
    assay("add", bib(attached(), a=make_pdf([KELP_RESULT], title="Kelp in Tanks", stamp="2101.00001v2")))
    assay("add", bib(f"@article{{scholar, {DETAILS}}}", ON_ARXIV))
    [work] = assay("list", "--json").json()
    assert (work["year"], work["venue"], arxiv.requests) == (2021, "Sea Letters", [])
    assert work["citation_keys"] == ["posted", "reed22", "scholar"]


def test_the_wrong_attachment_keeps_its_own_details(assay, bib):
    other = make_pdf(["Ada Ames, Cy Cole", KELP_RESULT], title="Urchins at Night")
    assert "seems to be another work" in assay("add", bib(attached(), a=other)).err
    work = by_key(assay)["reed22"]
    assert (work["title"], work["authors"], work["venue"]) == ("Urchins at Night", ["Ada Ames", "Cy Cole"], None)


def test_a_key_follows_its_source_and_is_removed_with_it(assay, bib, space, tmp_path):
    assay("add", bib(attached(), a=BARE))
    bib(attached(file="files/b.pdf"), a=make_pdf(["Kelp grew less than we first wrote."]), b=BARE)
    [edited] = assay("add", tmp_path / "files/a.pdf", "--json").json()["updated"]
    assert space.store.sources.citation_keys("default") == {"reed22": edited}
    assert space.store.sources.citation_keys("sea") == {}

    assert f"this key cited {edited}" in assay("add", tmp_path / "refs.bib").err
    assay("remove", by_key(assay)["reed22"]["source_id"])
    assert space.store.sources.citation_keys("default") == {}
