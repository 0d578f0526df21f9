"""What `assay up` puts on a server. Planning only reads, so a refusal or a dry run changes nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.filters import WorkPoolFilter
from prefect.client.schemas.objects import WorkPool
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.workers.process import ProcessWorker

from assay.errors import InputError
from assay.orchestration import crashes
from assay.orchestration.deployments import POOL, QUEUE, Deployment, deployments
from assay.schemas.requests import EngineName


@dataclass(frozen=True)
class Plan:
    pool: str
    found_pool: WorkPool | None
    found: Mapping[str, DeploymentResponse | None]
    has_automation: bool
    engines: Mapping[str, EngineName | None]

    @classmethod
    def make(
        cls, client: SyncPrefectClient | None, pool: str | None, engines: Mapping[str, EngineName | None]
    ) -> "Plan":
        """With no client, the plan for an empty server. `engines` is by deployment; None keeps what it has."""
        found_pool = _find_pool(client, pool or POOL) if client else None
        if pool and not found_pool:
            raise InputError(f"The server has no work pool {pool!r}. Name one that exists, or leave out --pool.")
        found = {each.name: each.find(client) if client else None for each in deployments()}
        has_automation = bool(client and client.read_automations_by_name(crashes.AUTOMATION))
        return cls(pool or POOL, found_pool, found, has_automation, engines)

    @property
    def pool_type(self) -> str:
        return self.found_pool.type if self.found_pool else ProcessWorker.type

    def steps(self) -> Iterator[tuple[str, str]]:
        """Each as a verb and its object."""
        yield "use" if self.found_pool else "create", f"work pool {self.pool}, with the queue {QUEUE} for Assay's runs"
        for each in deployments():
            yield "update" if self.found[each.name] else "create", f"deployment {each.name}{self._details(each)}"
        yield "update" if self.has_automation else "create", f"automation {crashes.AUTOMATION}"

    def apply(self, client: SyncPrefectClient) -> None:
        if not self.found_pool:
            template = ProcessWorker.get_default_base_job_template()
            client.create_work_pool(WorkPoolCreate(name=self.pool, type=ProcessWorker.type, base_job_template=template))
        for each in deployments():
            each.register(client, self.pool, self.engines.get(each.name))
        crashes.register_automation(client)
        crashes.mark_long_silent(client, [each.flow.name for each in deployments()])

    def _details(self, deployment: Deployment) -> str:
        found, chosen = self.found[deployment.name], self.engines.get(deployment.name)
        defaults = found.parameters if found else {}
        details = []
        for each in found.schedules if found and (found.schedules or not chosen) else deployment.schedules():
            engine = chosen or (defaults | each.parameters).get("engine", "local")
            when = _cron(each.schedule) if isinstance(each.schedule, CronSchedule) else "your own schedule"
            paused = ", paused" if not each.active or (found and found.paused) else ""
            costly = ", which spends money" if engine == "claude" else ""
            details.append(f"{when}{paused}, {engine} engine{costly}")
        if limit := deployment.definition.get("concurrency_limit"):
            details.append(f"limit of {limit['limit']} run at a time")
        return f" ({'; '.join(details)})" if details else ""


def _cron(schedule: CronSchedule) -> str:
    return f"{schedule.cron} {schedule.timezone or 'UTC'}"


def _find_pool(client: SyncPrefectClient, name: str) -> WorkPool | None:
    return next((pool for pool in client.read_work_pools(work_pool_filter=WorkPoolFilter(name={"any_": [name]}))), None)
