"""A worker process: reads pickled requests from its standard input, and answers each with one line of JSON."""

import faulthandler
import os
import pickle
import sys
import threading
from queue import SimpleQueue

from assay.errors import UnreadableFileError
from assay.library.extraction.formats import extract
from assay.library.extraction.pool import Reply, Request
from assay.library.extraction.text import one_line

_GRACE_SECONDS = 5


def serve() -> None:
    # Parsers print, so replies get a descriptor of their own.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    requests: SimpleQueue[Request] = SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        request = requests.get()
        # Ends an orphan that is stuck in native code, where the listener cannot run.
        faulthandler.dump_traceback_later(request.time_limit + _GRACE_SECONDS, exit=True)
        reply = _answer(request)
        faulthandler.cancel_dump_traceback_later()
        replies.write(reply.model_dump_json().encode() + b"\n")
        replies.flush()


def _listen(requests: SimpleQueue[Request]) -> None:
    """The pipe closes when the parent ends, however it ends, and takes this process with it."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _answer(request: Request) -> Reply:
    try:
        return Reply(documents=extract(request.data, request.name).documents)
    except UnreadableFileError as error:
        return Reply(error=str(error))
    except Exception as error:  # noqa: BLE001 - reported to the parent as this file's failure
        return Reply(error=f"the parser failed ({one_line(repr(error))[:200]}); save the file again or as text")


if __name__ == "__main__":
    serve()
