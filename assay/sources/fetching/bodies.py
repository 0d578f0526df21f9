"""Reads a reply's body piece by piece, so that neither it nor what it inflates to can outgrow its cap."""

import zlib
from collections.abc import Iterable, Iterator

from assay.errors import SourceUnavailableError
from assay.library.extraction.limits import MEGABYTE
from assay.sources.fetching.connection import Answer
from assay.sources.fetching.limits import Limits

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
_PIECE_BYTES = 65536


def pieces_of(answer: Answer, limits: Limits) -> Iterator[bytes]:
    if int(answer.headers.get("Content-Length", 0)) > limits.max_bytes:
        raise _too_large(limits.max_bytes)
    received = _capped(answer.chunks, limits.max_bytes)
    match answer.headers.get("Content-Encoding", "").lower():
        case "" | "identity" | "none":
            return received
        case "gzip" | "x-gzip" | "deflate":
            return _capped(_inflated(received), limits.max_inflated_bytes, " once decompressed")
        case other:
            raise SourceUnavailableError(f"its reply has an encoding that was not asked for ({other[:30]!r})")


def _capped(pieces: Iterable[bytes], cap: int, when: str = "") -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        size += len(piece)
        if size > cap:
            raise _too_large(cap, when)
        yield piece


def _inflated(pieces: Iterable[bytes]) -> Iterator[bytes]:
    inflater = None
    for pending in pieces:
        while pending:
            if inflater is None or inflater.eof:  # gzip allows several members in a row.
                inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            try:
                yield inflater.decompress(pending, _PIECE_BYTES)
            except zlib.error as error:
                raise SourceUnavailableError("its compressed reply is damaged") from error
            pending = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater and not inflater.eof:
        raise SourceUnavailableError("its compressed reply was cut off")


def _too_large(cap: int, when: str = "") -> SourceUnavailableError:
    return SourceUnavailableError(f"its reply is over {cap / MEGABYTE:g} MB{when}")
