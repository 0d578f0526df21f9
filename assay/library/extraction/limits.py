"""The most that Assay reads. Each is far above what a paper, a book or a saved page needs."""

from assay.errors import UnreadableFileError

MEGABYTE = 2**20

MAX_FILE_BYTES = 256 * MEGABYTE
MAX_MARKUP_BYTES = 32 * MEGABYTE  # HTML and Markdown, whose parse trees are many times the size of the file
MAX_PAGES = 3000
MAX_HTML_DEPTH = 250  # libxml2 drops whatever lies deeper than 256
MAX_MARKDOWN_DEPTH = 100


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise UnreadableFileError(f"the file is too large (over {limit // MEGABYTE} MB); split it into smaller files")


def too_deep(limit: int) -> UnreadableFileError:
    return UnreadableFileError(f"the markup is nested too deeply (over {limit} levels); save it as plain text")
