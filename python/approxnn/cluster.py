"""Spreads queries or whole instances over a Ray cluster. Needs `pip install approxnn[ray]`."""

import os
import secrets
import site
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar
from unittest.mock import patch

import ray

from approxnn._results import Result

P = ParamSpec("P")
Item = TypeVar("Item")
Value = TypeVar("Value")
R = TypeVar("R", bound=Result)

# Enough to even out the workers' loads, and to lose little with one of them.
_SHARDS_PER_WORKER = 4
_TASKS_PER_WORKER = 2


class Cluster:
    """Work that is lost with its worker or machine runs again, up to `retries` times.

    It uses the cluster that Ray is connected to, or the one at `address`. Otherwise it starts one
    on this machine, with `workers` processes, and stops that when it is closed.
    """

    def __init__(
        self, address: str | None = None, *, workers: int | None = None, retries: int = 3
    ) -> None:
        self._retries = retries
        with ExitStack() as stack:
            if not ray.is_initialized():
                if address is None:
                    _start_local(workers, stack.enter_context(tempfile.TemporaryDirectory()))
                else:
                    ray.init(address)
                stack.callback(ray.shutdown)
            self._cleanup = stack.pop_all()

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        """Calls the function on each item, in any process, and returns the values in order."""
        shared = ray.put(function)
        remote = ray.remote(max_retries=self._retries)(lambda call, item: call(item))
        # Few tasks are queued at once, so little runs on after a failure. Cancelling them instead
        # can crash Ray 2.61, if one finishes just then.
        most_pending = _TASKS_PER_WORKER * _workers()
        tasks: list[Any] = []
        pending: list[Any] = []
        try:
            for item in items:
                if len(pending) >= most_pending:
                    done, pending = ray.wait(pending)
                    ray.get(done)
                tasks.append(remote.remote(shared, item))
                pending.append(tasks[-1])
            return list(ray.get(tasks))
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error

    def spread(self, method: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """As `method(*args, **kwargs)` for a verifier's method, with its queries shared out."""
        shards = _SHARDS_PER_WORKER * _workers()
        # Ray sends arrays once to each machine, where its workers share them.
        call: Any = ray.put((method, args, {"threads": 1, **kwargs}))

        def run(shard: int) -> R:
            function, positional, named = ray.get(call)
            result: R = function(*positional, **named, shard=(shard, shards))
            return result

        parts = self.map(run, range(shards))
        return type(parts[0]).join(parts)


def _workers() -> int:
    return max(1, int(ray.cluster_resources().get("CPU", 1)))


def _start_local(workers: int | None, scratch: str) -> None:
    """Starts a cluster that listens on loopback only, and contacts no other host."""
    # Even with usage statistics off, Ray asks cloud metadata services where it runs, unless the
    # home folder describes the cluster.
    Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
    # Workers get the user's own home folder back, so they must be told where the token is.
    token = Path(scratch, "token")
    token.write_text(secrets.token_hex(32))
    environment = {
        "RAY_AUTH_TOKEN_PATH": str(token),
        "HOME": scratch,
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        # Despite its name, this is what keeps Ray on loopback.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    for_workers = {"env_vars": {"HOME": os.path.expanduser("~")}}
    with (
        patch.dict(os.environ, environment),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
    ):
        ray.init("local", num_cpus=workers, include_dashboard=False, runtime_env=for_workers)
