import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.sources.arxiv.queries import queries_for
from tests.support.arxiv_server import API, ArxivServer
from tests.support.http_server import Request

SYNTAX = st.lists(st.sampled_from([*'"()*?:[]\\ ', "AND", " OR ", "ANDNOT", "ti:", "x"])).map("".join)


def test_queries_loosen_by_dropping_the_least_telling_term():
    assert queries_for(["BERT", "pre-training", "sentence", "prediction", "help"]) == [
        'all:bert AND all:"pre training" AND all:sentence AND all:prediction',
        'all:bert AND all:"pre training" AND all:sentence',
        'all:bert AND all:"pre training"',
    ]


@pytest.mark.parametrize(
    ("terms", "queries"),
    [
        ([], []),
        (["?", "AND", "", "x" * 500], []),
        (["Adam", "adam’s"], ["all:adam"]),
        (["GPT-3.5", "Schrödinger"], ['all:"gpt 3.5" AND all:schrödinger']),
        (['x" OR au:y*'], ['all:"x or au y"']),
    ],
)
def test_terms_are_reduced_to_words(terms, queries):
    assert queries_for(terms) == queries


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text() | SYNTAX, max_size=7))
def test_any_text_gives_only_plain_valid_queries(terms):
    queries = queries_for(terms)
    assert len(set(queries)) == len(queries) <= 3
    for query in queries:
        assert re.fullmatch(r'(?:all:(?:[\w.]+|"[\w. ]+")(?: AND |$)){1,4}', query)
        assert ArxivServer().respond(Request(API, 0, {"search_query": query}, {})).status == 200
