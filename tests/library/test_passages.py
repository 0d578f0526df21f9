"""No passage is longer than the embedder reads, and cutting loses nothing."""

from functools import cache

from hypothesis import example, given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from assay.inference.models import Models
from assay.library.extraction.records import Metadata, build_document, heading_block, table_block
from assay.library.library import snapshot_of
from assay.library.passages import cut, text_to_embed
from assay.schemas.sources import Block
from assay.settings import Settings

WORDS = [
    "kelp ",
    "It grew. ",
    "hydroxychloroquine, ",
    "海藻在冷水中生长",
    "冷水。",
    "다시마 ",
    "1.5e-9;",
    "ACGT",
    "[SEP]",
]
runs = st.tuples(st.sampled_from(WORDS), st.sampled_from([1, 3, 40, 150])).map(lambda run: run[0] * run[1])
texts = st.lists(runs, min_size=1, max_size=2).map(lambda parts: "".join(parts).strip())
rows = st.tuples(st.sampled_from(WORDS), st.sampled_from([2, 150])).map(lambda row: [row[0].strip()] * row[1])
GIANT = "kelp " * 999 + "grew"


@cache
def embedder_and_whole_tokenizer():
    """The embedder's own tokenizer truncates, which would hide an overflow."""
    embedder = Models(Settings()).embedder
    tokenizer = Tokenizer.from_str(embedder.tokenizer.to_str())
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return embedder, tokenizer


@given(title=texts, heading=texts, prose=texts, table=st.lists(rows, min_size=2, max_size=3))
@example(title=GIANT, heading=GIANT, prose=GIANT, table=[["depth"] * 400, ["12.5"] * 400])
def test_every_passage_fits_the_embedder(title, heading, prose, table):
    embedder, tokenizer = embedder_and_whole_tokenizer()
    body = [Block(text=prose), table_block(table)]
    document = build_document([heading_block(heading, 1), *body], Metadata(title), "note.md")
    passages = cut(snapshot_of(document), embedder)
    for passage in passages:
        text = text_to_embed(passage, embedder)
        assert text.endswith(passage.text)
        assert len(tokenizer.encode(text)) <= embedder.network.card.max_tokens
    assert "".join("".join(p.text for p in passages).split()) == "".join("".join(b.text for b in body).split())
