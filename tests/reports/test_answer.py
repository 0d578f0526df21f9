from assay.reports.answer import Answer
from assay.schemas.sources import Quote
from tests.support import records


def quote(start):
    return Quote(**records.evidence("narrows", start=start).model_dump(include=set(Quote.model_fields)))


def narrowed(number, own, by):
    finding = records.finding(id=f"urn:mif:test:{number}")
    finding.assay.quotes, finding.assay.qualifiers = [own], [by]
    return finding


def citations_shown(*findings):
    answer = Answer(findings, [], is_question=True, searched_anything=True)
    return [number for statement in answer.statements for number in statement.citations]


def test_a_qualifier_is_said_again_only_for_a_new_qualifier_of_its_own():
    one, two, three = map(quote, (0, 100, 200))
    assert citations_shown(narrowed(1, one, two), narrowed(2, two, one)) == [1, 2]
    assert citations_shown(narrowed(1, one, two), narrowed(2, two, three)) == [1, 2, 2, 3]
