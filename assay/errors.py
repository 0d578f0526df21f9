"""Assay's one exception tree. Each message is one line that names the cause and, where there is one, the fix."""


class AssayError(Exception):
    exit_status = 1


class InputError(AssayError):
    """The user's question, id, path or setting cannot be used. Nothing was changed."""

    exit_status = 2


class UnreadableFileError(InputError):
    """A file or download holds no text that Assay can read. The message leaves the file's name to the caller."""


class SourceUnavailableError(AssayError):
    """An outside source could not be asked, which is not the same as finding nothing."""


class ModelError(AssayError):
    """A model could not be downloaded, loaded or called."""


class ModelBusyError(ModelError):
    """The model's service is overloaded, throttled or out of reach, or its spend limit is used up. Later may do."""


class RefusalError(ModelError):
    """The model declined to answer."""


class BadReplyError(ModelError):
    """The model's reply was cut off or malformed, and stayed so when it was asked again."""


class BudgetExhaustedError(AssayError):
    """A paid call does not fit under a cap, so it was not made."""


class StoreError(AssayError):
    """The database or the vector index cannot be used."""
