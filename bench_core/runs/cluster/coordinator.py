"""The coordinator's side of a run on a Dask cluster. It hands out single attempts and batches to grade, no more:
limits, retries, the spending cap and the store stay in this process. `worker.py` is the other side.

The calls of a worker that dies are made again. Their first cost is never reported, so it does not count towards the
cap.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from bench_core import __version__
from bench_core.checks.context import DatasetProfile
from bench_core.config.models import ModelConfig
from bench_core.config.run import RunConfig
from bench_core.errors import InputError
from bench_core.runs.cluster import worker
from bench_core.runs.execute.budget import Halt
from bench_core.schema import Prompt, Response
from bench_core.targets.base import CallError
from bench_core.targets.threads import DaemonThreads, in_thread

_CONNECT_S = 10
_WAIT_FOR_A_WORKER_S = 30
_CHECK_EVERY_S = 5


@contextmanager
def connect(address: str | None) -> Iterator["Cluster | None"]:
    """Yield a connection to the Dask cluster at this address. Without an address, yield None: the run stays local."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. In the project's folder, run: pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at '{address}' ({error}). Give the address that `dask scheduler` prints."
        ) from None
    cluster = Cluster(client, address)
    try:
        yield cluster
    finally:
        cluster.close()


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self.threads = 0
        self._client = client
        self._name = f"The cluster at {address}"
        self._token = uuid4().hex
        self._settings = "", ""

    def prepare(self, config: RunConfig, profile: DatasetProfile, models: list[ModelConfig]) -> None:
        """Have every worker load the graders and these models, so that a missing key or file stops us here."""
        # The config names the variables that hold keys, never their values.
        self._settings = config.model_dump_json(), profile.model_dump_json()
        try:
            self._await_a_worker()
            threads = self._client.nthreads()
            self.threads = sum(threads.values())
            checks = {address: self._submit(worker.prepare, __version__, models, on=address) for address in threads}
            for check in checks.values():
                self._result(check)
        except (Halt, CallError) as error:
            raise InputError(str(error)) from None

    async def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """Run one of `worker`'s functions on whichever worker is free. If that one dies, Dask takes another."""
        return await in_thread(lambda: self._result(self._submit(function, *args)))

    async def grade(self, step: Callable[..., Any], *args: Any) -> Any:
        try:
            return await self.call(worker.grade, step, *args)
        except CallError as error:
            raise Halt("failed", f"Grading failed: {error}.") from None

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(Exception):  # Whatever is wrong with the cluster has been reported by now.
                self._client.run(worker.release, self._token, on_error="ignore", callback_timeout=_CONNECT_S)
        self._client.close()

    def _submit(self, function: Callable[..., Any], *args: Any, on: str | None = None) -> Any:
        # The arguments are bound beforehand, or Dask would search them for tasks of its own.
        task = partial(worker.serve, self._token, self._settings, function, *args)
        where = {"workers": [on], "allow_other_workers": True} if on else {}
        with self._reporting():
            return self._client.submit(task, key=f"{function.__name__}-{uuid4().hex}", **where)

    def _result(self, future: Any) -> Any:
        # Not `future.result(timeout)`: one that expires cancels a transfer that other calls are sharing.
        fetching = DaemonThreads().submit(future.result)
        while not wait([fetching], timeout=_CHECK_EVERY_S).done:
            self._await_a_worker()
        with self._reporting():
            reply = fetching.result()
        if isinstance(reply, worker.Failure):
            raise CallError(reply.message, reply.kind, reply.retry_after, reply.billed)
        return reply

    def _await_a_worker(self) -> None:
        with self._reporting():
            try:
                self._client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER_S)
            except TimeoutError:
                message = f"{self._name} has no workers. Start some with `dask worker`."
                raise Halt("failed", message, grace_s=0) from None

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn an exception from Dask into a Halt, or into a CallError if the task's workers died.

        `worker.serve` raises nothing, so any exception is the cluster's own, and Dask has many kinds.
        """
        from distributed import KilledWorker

        try:
            yield
        except Halt:
            raise
        except KilledWorker:
            raise CallError("each worker that was given this died", "task") from None
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".partition("\n")[0]
            advice = "Check that it is up, and that capbench is installed on its scheduler and workers."
            raise Halt("failed", f"{self._name} failed ({cause}). {advice}", grace_s=0) from None


@dataclass
class RemoteTarget:
    """A system that the workers call, and time."""

    cluster: Cluster
    model: ModelConfig

    async def send(self, prompt: Prompt, repeat: int) -> Response:
        return Response.model_validate(await self.cluster.call(worker.send, self.model, prompt, repeat))

    async def close(self) -> None:
        return None
