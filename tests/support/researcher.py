"""A stand-in for Claude's judgement that knows only about kelp. It reads the real prompts, as the model would."""

import json
import re

from tests.support.anthropic_server import says, uses
from tests.support.notes import FALSE_CLAIM, KELP_RESULT, RIVAL_RESULT, TRUE_CLAIM

PROSE = "Kelp growth increases in cold water."
NOTHING = {"findings": [], "answered": "not_at_all", "gaps": [], "discovery_events": [], "open_questions": []}
_TASKS = {"answered": "synthesize", "claims": "split", "labels": "judge", "sentences": "publish"}
_CLAIMS = {KELP_RESULT: TRUE_CLAIM, RIVAL_RESULT: FALSE_CLAIM}


def task_of(body: dict) -> str:
    fields = body.get("output_config", {}).get("format", {}).get("schema", {}).get("properties", {})
    return next((task for field, task in _TASKS.items() if field in fields), "gather")


def data_in(text: str) -> list:
    return [json.loads(part) for part in re.findall(r"<data>\n(.*?)\n</data>", text, re.DOTALL)]


def finding(statement: str, passage: str, quote: str, part: int = 1) -> dict:
    return {"part": part, "statement": statement, "quotes": [{"passage": passage, "quote": quote}]}


def _results(sources: list) -> list[tuple[str, str]]:
    passages = (passage for source in sources for passage in source["passages"])
    return [(passage["id"], result) for passage in passages for result in _CLAIMS if result in passage["text"]]


class Researcher:
    """A test replaces one of its tasks by assigning to it."""

    def __call__(self, body: dict):
        task = task_of(body)
        reply = self.gather(body) if task == "gather" else getattr(self, task)(*data_in(body["messages"][0]["content"]))
        return says(reply) if isinstance(reply, dict) else reply

    def gather(self, body):
        messages = body["messages"]
        if len(messages) == 1:
            sources = re.search(r"Sources: (.*?)\.", messages[0]["content"])[1].split(", ")
            searches = [("search", {"source": source, "query": "kelp cold water"}) for source in sources]
            return uses(("plan", {"parts": ["Does cold water increase kelp growth?"]}), *searches)
        shown = [item for block in messages[-1]["content"] for item in data_in(block["content"])[0]]
        fetches = [("fetch", {"id": item["id"]}) for item in shown if "summary" in item]
        return uses(*fetches, ("retrieve", {"query": "kelp growth"})) if fetches else says("Done")

    def synthesize(self, sources, *_):
        found = {result: finding(_CLAIMS[result], passage, result) for passage, result in _results(sources)}
        return NOTHING | {"findings": list(found.values()), "answered": "fully" if found else "not_at_all"}

    def split(self, given, *_):
        claim = {"text": given["statement"], "criterion": "The opposite result.", "queries": ["kelp cold water"]}
        return {"claims": [claim | {"testable": True, "about_one_study": False}]}

    def judge(self, sources, tested, *_):
        labels = [
            {"passage": passage, "quote": result, "strength": 0.9}
            | {"stance": "supports" if (" not " in result) == (" not " in tested["claim"]) else "contradicts"}
            for passage, result in _results(sources)
        ]
        return {"on_subject": [], "labels": labels}

    def publish(self, given):
        return {"sentences": [{"findings": [each["id"] for each in given["findings"]], "text": PROSE}]}
