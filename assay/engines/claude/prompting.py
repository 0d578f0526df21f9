"""Builds prompts, and asks again when a well-formed reply does not hold up against its sources."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import TypeVar

from assay.engines.base import Pointer
from assay.engines.claude.caller import Caller
from assay.errors import BadReplyError, BudgetExhaustedError, RefusalError
from assay.runs.budget import Role
from assay.schemas.base import Record
from assay.schemas.sources import MAX_QUOTE_CHARS, Passage
from assay.store.memos import Memos
from assay.text.matching import locate

R = TypeVar("R", bound=Record)


@cache
def instructions(name: str) -> str:
    folder = files(__package__) / "prompts"
    return "\n".join((folder / f"{part}.md").read_text(encoding="utf-8") for part in (name, "data"))


def as_data(value: object) -> str:
    """JSON in which no text can close the tag around it."""
    return "<data>\n" + json.dumps(value, ensure_ascii=False).replace("</", "<\\/") + "\n</data>"


class Shelf:
    """Passages under short ids, which are all that a model knows them by."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages: Mapping[str, Passage] = {f"p{number}": each for number, each in enumerate(passages, 1)}

    def by_source(self) -> list[dict[str, object]]:
        grouped: dict[str, list[dict[str, object]]] = {}
        for name, passage in self.passages.items():
            grouped.setdefault(passage.snapshot_id, []).append({"id": name, **described(passage)})
        works = {passage.snapshot_id: passage.work for passage in self.passages.values()}
        return [
            {"source": works[key].source_id, "title": works[key].title, "by": works[key].byline, "passages": passages}
            for key, passages in grouped.items()
        ]

    def pointer(self, name: str, quote: str) -> Pointer:
        """Unchecked: a name that is not on the shelf points nowhere."""
        return Pointer(passage_key=self.passages[name].key if name in self.passages else name, quote=quote)

    def fault(self, name: str, quote: str) -> str | None:
        if name not in self.passages:
            return f"There is no passage {name}."
        found = locate(quote, self.passages[name].text)
        if not found:
            return f"This is not in {name}, word for word: {quote}"
        return f"The quote from {name} is too long." if found[1] - found[0] > MAX_QUOTE_CHARS else None


def described(passage: Passage) -> dict[str, str]:
    fields = {"section": passage.section, "table_header": passage.header, "text": passage.text}
    return {name: text for name, text in fields.items() if text}


class _Failures(Record):
    count: int = 0


class Asker:
    def __init__(self, caller: Caller, memos: Memos) -> None:
        self._caller = caller
        self._memos = memos

    def ask(self, role: Role, task: str, prompt: str, schema: type[R], max_tokens: int) -> R:
        system = instructions(task)
        return self._caller.structured(role, system=system, prompt=prompt, schema=schema, max_tokens=max_tokens)

    def ask_with_correction(
        self, ask: Callable[[str], R], prompt: str, faults: Callable[[R, R], list[str]], is_usable: Callable[[R], bool]
    ) -> R:
        """`faults` takes a reply and the first reply. One with faults is kept only if it `is_usable` all the same."""
        key = f"failures {prompt}"
        failures = (self._memos.get(key, _Failures) or _Failures()).count
        if failures:  # Otherwise a resumed run would replay the same bad replies for ever.
            prompt += f"\n\nThis is try {failures + 1}. Copy with care."
        first = ask(prompt)
        if not (found := faults(first, first)):
            return first
        try:
            second = ask(f"{prompt}\n\nCorrect this reply.\n{as_data({'reply': first.model_dump(), 'faults': found})}")
        except (BudgetExhaustedError, BadReplyError, RefusalError):
            if is_usable(first):
                return first
            raise
        if not (left := faults(second, first)):
            return second
        if usable := next(filter(is_usable, (second, first)), None):
            return usable
        self._memos.put(key, _Failures(count=failures + 1))
        raise BadReplyError(f"Claude's reply does not hold up against its sources, even when corrected. {left[0]}")
