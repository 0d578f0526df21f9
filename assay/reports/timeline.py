"""A run's trace, condensed to one stage a step. It counts events, and repeats none of their text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from assay.schemas.runs import Event

_NAMES = {
    "start": "Start",
    "gather": "Gather sources",
    "arxiv-ingest": "Read papers",
    "synthesize": "Draw findings",
    "falsify": "Try to disprove",
    "publish": "Write up",
}
_COUNTED = {
    "request_amended": "changes of limits",
    "search": "searches",
    "search_failed": "failed searches",
    "fetch": "texts fetched",
    "model_called": "model calls",
    "finding_rejected": "findings rejected",
    "gate_run": "tested",
    "gate_deferred": "put off",
    "sentence_rejected": "sentences rejected",
    "citation_recorded": "citations",
    "gap_recorded": "gaps",
    "step_failed": "failed attempts",
}


@dataclass(frozen=True)
class Stage:
    name: str
    start: datetime
    end: datetime
    summary: str

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


def stages(events: Sequence[Event]) -> list[Stage]:
    by_step = {name: [event for event in events if event.step == step] for step, name in _NAMES.items()}
    return [_stage(name, its_events) for name, its_events in by_step.items() if its_events]


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"


def _stage(name: str, events: Sequence[Event]) -> Stage:
    counts = Counter(event.action for event in events)
    summary = ", ".join(f"{words}: {counts[action]:,}" for action, words in _COUNTED.items() if counts[action])
    start = min(event.timestamp - timedelta(milliseconds=getattr(event, "duration_ms", 0)) for event in events)
    return Stage(name, start, max(event.timestamp for event in events), summary)
