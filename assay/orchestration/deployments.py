"""Assay's deployments, as prefect.yaml defines them, and how each is registered with a server."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import yaml
from prefect import Flow
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.objects import ConcurrencyOptions
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.flows import load_flow_from_entrypoint
from prefect.utilities.callables import parameter_schema

from assay.errors import InputError
from assay.schemas.requests import EngineName

DEFINITIONS = yaml.safe_load((files("assay.orchestration") / "deployments.yaml").read_text(encoding="utf-8"))
POOL: str = DEFINITIONS["definitions"]["pool"]["name"]
QUEUE: str = DEFINITIONS["definitions"]["pool"]["work_queue_name"]


@dataclass(frozen=True)
class Deployment:
    flow: Flow[..., Any]
    definition: Mapping[str, Any]

    @property
    def name(self) -> str:
        return f"{self.flow.name}/{self.definition['name']}"

    def find(self, client: SyncPrefectClient) -> DeploymentResponse | None:
        """Refuses one of the same name that is someone else's."""
        try:
            found = client.read_deployment_by_name(self.name)
        except ObjectNotFound:
            return None
        if found.entrypoint != self.definition["entrypoint"]:
            raise InputError(
                f"The server has a deployment {self.name} that is not Assay's, so nothing was changed. "
                "Rename that one, or unset PREFECT_API_URL to give Assay a server of its own."
            )
        return found

    def register(self, client: SyncPrefectClient, pool: str, engine: EngineName | None) -> None:
        """One that exists keeps its schedules, parameters and pauses, but for the engine if one is chosen."""
        fields = self._fields(pool)
        if found := self.find(client):
            client.update_deployment(found.id, DeploymentUpdate(**fields, tags=found.tags))
        else:
            flow_id = client.create_flow(self.flow)
            client.create_deployment(flow_id, self.definition["name"], schedules=self.schedules(engine), **fields)
        if found and engine:
            for schedule in found.schedules:
                chosen = schedule.parameters | {"engine": engine}
                client.update_deployment_schedule(found.id, schedule.id, parameters=chosen)
            if not found.schedules:
                client.create_deployment_schedules(found.id, list(self.schedules(engine)))

    def schedules(self, engine: EngineName | None = None) -> list[DeploymentScheduleCreate]:
        return [
            DeploymentScheduleCreate(
                schedule=CronSchedule(cron=schedule["cron"], timezone=schedule["timezone"]),
                slug=schedule["slug"],
                parameters=schedule["parameters"] | ({"engine": engine} if engine else {}),
            )
            for schedule in self.definition.get("schedules", [])
        ]

    def _fields(self, pool: str) -> dict[str, Any]:
        fields = {
            "entrypoint": self.definition["entrypoint"],
            "description": self.flow.description,
            "version": self.flow.version,
            "parameter_openapi_schema": parameter_schema(self.flow).model_dump(exclude_unset=True),
            "enforce_parameter_schema": True,
            "pull_steps": DEFINITIONS["pull"],
            "work_pool_name": pool,
            "work_queue_name": QUEUE,
        }
        if limit := self.definition.get("concurrency_limit"):
            options = ConcurrencyOptions(collision_strategy=limit["collision_strategy"])
            fields |= {"concurrency_limit": limit["limit"], "concurrency_options": options}
        return fields


def deployments() -> list[Deployment]:
    return [
        Deployment(load_flow_from_entrypoint(each["entrypoint"], use_placeholder_flow=False), each)
        for each in DEFINITIONS["deployments"]
    ]
