"""The gate with a slow model, in parallel and one finding at a time: python -m benchmarks.concurrency

Claude is the tests' loopback server. The time is from the start of the first round to the last verdict.
"""

import os
import tempfile
from datetime import timedelta
from importlib import import_module
from pathlib import Path

from assay.settings import Settings
from assay.store import Store
from benchmarks.measuring import assay, report

LATENCY_SECONDS = 1.0
SEAS = ("Baltic", "Barents", "Bering", "Irish", "Kara", "North", "Ross", "White")


def gate_seconds(home: Path, claims: Path, **env: str) -> float:
    assay(home, "check", "--file", claims, "--engine", "claude", "--sources", "library", **env)
    runs = Store(Settings(home=home)).runs
    rounds = runs.events(runs.latest(1)[0].trace_id, "gate_run")
    starts = [each.timestamp - timedelta(milliseconds=each.model_dump()["duration_ms"]) for each in rounds]
    return (max(each.timestamp for each in rounds) - min(starts)).total_seconds()


def main() -> None:
    # By name, since the tests' code has no type annotations.
    server, researcher, notes = (
        import_module(f"tests.support.{n}") for n in ("anthropic_server", "researcher", "notes")
    )
    with tempfile.TemporaryDirectory() as folder, server.AnthropicServer() as claude:
        claude.brain, claude.latency = researcher.Researcher(), LATENCY_SECONDS
        os.environ.update(ANTHROPIC_BASE_URL=claude.url, ANTHROPIC_API_KEY=claude.key)
        home, note, claims = (Path(folder) / name for name in ("home", "kelp.md", "claims.txt"))
        note.write_text(notes.KELP)
        claims.write_text("\n".join(f"Cold water increases kelp growth in the {sea} Sea." for sea in SEAS))
        assay(home, "add", note)
        serial, parallel = gate_seconds(home, claims, ASSAY_CLAUDE_WORKERS="1"), gate_seconds(home, claims)
    report(f"{len(SEAS)} findings, one at a time", f"{serial:.1f} s")
    report("In parallel, as shipped", f"{parallel:.1f} s, {parallel / serial:.2f} of that")


if __name__ == "__main__":
    main()
