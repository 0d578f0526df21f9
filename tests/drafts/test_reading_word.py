"""Word drafts, with the markup that Word and reference managers write."""

import json

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from assay.drafts.reading import read_draft


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, shown):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{run(shown)}{end}"


class Draft:
    def __init__(self, path):
        self.path, self.document = path, docx.Document()

    def add(self, *markup):
        self.document.add_paragraph()._p.extend(parse_xml(f"<w:p {nsdecls('w', 'r')}>{''.join(markup)}</w:p>"))

    def claims(self):
        self.document.save(self.path)
        return [(each.place.paragraph, each.claim, each.references) for each in read_draft(self.path).checkable]


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "a.docx")


def test_changes_are_accepted_and_tables_skipped(draft):
    draft.document.add_heading("Kelp grows in the sea.", 1)
    draft.document.add_paragraph()
    draft.document.add_table(1, 1).cell(0, 0).text = "Tables are never claims."
    deleted = "<w:del><w:r><w:delText>slowly</w:delText></w:r></w:del>"
    draft.add(run("Kelp grows "), deleted, f"<w:ins>{run('fast')}</w:ins>", run(" hidden", "<w:vanish/>"), run("."))
    assert draft.claims() == [(2, "Kelp grows fast.", [])]


def test_raised_numbers_go_by_words_own_numbering(draft):
    raised = '<w:vertAlign w:val="superscript"/>'
    draft.add(run("Kelp covers 10"), run("2", raised), run(" bays."), run("1,", raised), run("2", raised))
    draft.document.add_heading("References", 1)
    for title in ("A study of kelp", "What otters eat"):
        draft.document.add_paragraph(f"Ames A. {title}. Nature. 2019.", style="List Number")
    [(_, claim, works)] = draft.claims()
    assert (claim, [work.title for work in works]) == ("Kelp covers 10^2 bays.", ["A study of kelp", "What otters eat"])


def test_fields_controls_and_links(draft):
    item = {"title": "Kelp", "author": [{"family": "Ames"}], "issued": {"date-parts": [[2019]]}, "DOI": "10.1000/k"}
    zotero = "ADDIN ZOTERO_ITEM CSL_CITATION " + json.dumps({"citationItems": [{"itemData": item}]})
    link = draft.document.part.relate_to("https://arxiv.org/abs/2001.01234", RELATIONSHIP_TYPE.HYPERLINK, True)
    draft.add(run("Kelp sinks "), field(zotero, "(1)"), run("."))
    control = f"<w:sdt><w:sdtPr><w:citation/></w:sdtPr><w:sdtContent>{field('CITATION B', '(Bell, 2020)')}"
    draft.add(run("Kelp rots "), control, "</w:sdtContent></w:sdt>", run("."))
    draft.add(f'<w:hyperlink r:id="{link}">{run("Cole (2021)")}</w:hyperlink>', run(" found that kelp floats."))
    assert [(claim, work.marker, work.doi or work.arxiv_id) for _, claim, [work] in draft.claims()] == [
        ("Kelp sinks.", "Ames (2019)", "10.1000/k"),
        ("Kelp rots.", "Bell (2020)", None),
        ("Kelp floats.", "Cole (2021)", "2001.01234"),
    ]


def test_a_footnote_gives_its_sentence_a_source(draft):
    note = f'<w:footnote w:id="2"><w:p>{run("Ada Ames, “A study of kelp,” Nature 3 (2019).")}</w:p></w:footnote>'
    blob = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, blob, draft.document.part.package)
    draft.document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    draft.add(run("Kelp sinks."), '<w:r><w:footnoteReference w:id="2"/></w:r>')
    [(_, claim, [work])] = draft.claims()
    assert (claim, work.title) == ("Kelp sinks.", "A study of kelp")
