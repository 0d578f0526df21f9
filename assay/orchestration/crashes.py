"""Marks as crashed the flow runs whose process has gone. Only Assay's flows send the heartbeat that this looks for."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import StateType
from prefect.events.actions import ChangeFlowRunState
from prefect.events.filters import EventFilter, EventNameFilter, EventResourceFilter
from prefect.events.schemas.automations import AutomationCore, EventTrigger, Posture
from prefect.states import Crashed

from assay.flows.lifecycle import FINISHED, HEARTBEAT
from assay.schemas.base import now
from assay.tasks.pulse import SILENCE

AUTOMATION = "assay-mark-silent-runs-crashed"
GO_ON = "What was done is kept. Retry this run, or find it with `assay runs` and use `assay resume`."
_SILENT = f"Its process stopped sending heartbeats. {GO_ON}"
_ENDINGS = ("Completed", "Partial", "Failed", "Crashed", "Cancelling", "Cancelled")


def register_automation(client: SyncPrefectClient, silence: timedelta = SILENCE) -> None:
    found = client.read_automations_by_name(AUTOMATION)
    automation = AutomationCore(
        name=AUTOMATION,
        description="Marks a run of Assay's as crashed when its heartbeats stop. Made by `assay up`.",
        enabled=found[0].enabled if found else True,
        trigger=EventTrigger(
            match={"prefect.resource.id": "prefect.flow-run.*"},
            after={HEARTBEAT},
            expect={HEARTBEAT, FINISHED, *(f"prefect.flow-run.{state}" for state in _ENDINGS)},
            for_each={"prefect.resource.id"},
            posture=Posture.Proactive,
            within=silence,
        ),
        actions=[ChangeFlowRunState(state=StateType.CRASHED, message=_SILENT)],
    )
    if found:
        client.update_automation(found[0].id, automation)
    else:
        client.create_automation(automation)


def mark_long_silent(client: SyncPrefectClient, flow_names: list[str]) -> None:
    """For runs that were killed while no automation was watching."""
    running = FlowRunFilter(state={"type": {"any_": [StateType.RUNNING]}})
    for run in client.read_flow_runs(flow_filter=FlowFilter(name={"any_": flow_names}), flow_run_filter=running):
        its_own = EventResourceFilter(id=[f"prefect.flow-run.{run.id}"])
        latest = client.read_events(EventFilter(event=EventNameFilter(name=[HEARTBEAT]), resource=its_own), 1).events
        if latest and run.state and now() - max(latest[0].occurred, run.state.timestamp) > SILENCE:
            client.set_flow_run_state(run.id, Crashed(message=_SILENT))


def mark_stopped(client: SyncPrefectClient, flow_run_ids: Iterable[UUID]) -> int:
    """For the runs that a worker had when it was stopped. Returns how many of them had not ended by themselves."""
    states = {run_id: client.read_flow_run(run_id).state for run_id in flow_run_ids}
    stopped = [run_id for run_id, state in states.items() if not state or state.is_crashed() or not state.is_final()]
    for run_id in stopped:
        client.set_flow_run_state(run_id, Crashed(message=f"`assay up` was stopped. {GO_ON}"), force=True)
    return len(stopped)
