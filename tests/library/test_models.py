"""Changing the embedding model or the runtime."""

import numpy as np
import pytest

from assay.inference.models import Models
from assay.library.passages import text_to_embed
from assay.library.vectors import unpack
from assay.schemas.sources import DEFAULT_COLLECTION
from assay.settings import Settings
from assay.store.passages import Scope
from assay.tasks.workspace import workspace
from tests.support.notes import BREAD, KELP, KELP_RESULT, QUESTION

LIBRARY = Scope(DEFAULT_COLLECTION)
TEXTS = [KELP_RESULT, "Seaweed is harvested in spring, from boats, along 40 km of the coast.", "Rye dough rises."]


@pytest.fixture
def e5(monkeypatch):
    def switch():
        monkeypatch.setenv("ASSAY_EMBEDDING_MODEL", "intfloat/e5-small-v2")
        monkeypatch.setenv("ASSAY_RUNTIME", "torch")  # Spares a conversion
        return workspace().library

    return switch


def indexed(library):
    with library._vectors._open(DEFAULT_COLLECTION, library.sources.revision(DEFAULT_COLLECTION)) as index:
        found = index.get(include=["embeddings"])
    return dict(zip(found["ids"], found["embeddings"], strict=True))


def assert_only_its_own_vectors(library):
    assert library.search("seaweed", LIBRARY, 1)[0].text == KELP_RESULT
    embedder, vectors = library.models.embedder, indexed(library)
    stored = library.passages.get(library.passages.keys(LIBRARY))
    assert len(stored) == 2
    assert vectors.keys() == stored.keys()
    for key, (passage, vector) in stored.items():
        [fresh] = embedder.embed_passages([text_to_embed(passage, embedder)])
        assert min(unpack(vector) @ fresh, vectors[key] @ fresh) > 0.999


@pytest.mark.slow
def test_a_model_of_the_same_dimension_gets_an_index_of_its_own(space, add_notes, e5):
    add_notes(kelp=KELP)
    first, second = space.library, e5()
    assert len({library.models.embedder.embed_queries(["kelp"]).shape for library in (first, second)}) == 1
    assert second.search("seaweed", LIBRARY, 1)[0].text == KELP_RESULT
    add_notes(bread=BREAD)  # With the first model
    assert_only_its_own_vectors(second)
    assert_only_its_own_vectors(first)


def test_a_model_is_given_its_prefixes(add_notes, e5, monkeypatch):
    add_notes(kelp=KELP)
    library, read = e5(), []
    embedder = library.models.embedder
    run = embedder.network.run
    monkeypatch.setattr(embedder.network, "run", lambda inputs: read.extend(inputs) or run(inputs))
    library.search("seaweed", LIBRARY, 1)
    assert [encoding.tokens[1:3] for encoding in read] == [["passage", ":"], ["query", ":"]]


def test_the_runtimes_agree():
    onnx, torch = (Models(Settings(runtime=runtime)) for runtime in ("onnx", "torch"))
    assert type(onnx.embedder.network) is not type(torch.embedder.network)
    cosines = np.sum(onnx.embedder.embed_passages(TEXTS) * torch.embedder.embed_passages(TEXTS), axis=1)
    assert cosines.min() > 0.98
    assert onnx.reranker.score(QUESTION, TEXTS) == pytest.approx(torch.reranker.score(QUESTION, TEXTS), abs=0.5)
