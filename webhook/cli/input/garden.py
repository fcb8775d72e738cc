"""The garden cluster, for commands that are not asynchronous."""

import asyncio
import sys
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import msgspec

from webhook.cluster.api import Api, ApiError
from webhook.cluster.resources import collection, fetch_profile, shoot_path
from webhook.model.errors import InputError
from webhook.model.profile import Profile
from webhook.model.shoot import SHOOT, ProfileRef, Shoot

_PAGE_SIZE = 250
_T = TypeVar("_T")


class Garden:
    def __init__(self, api: Api, runner: asyncio.Runner) -> None:
        self.api, self._runner = api, runner

    def profile(self, ref: ProfileRef) -> Profile | None:
        """One by one, since a project's members may not list the profiles of other projects."""
        try:
            return self.wait(fetch_profile(self.api, ref, whole=True))
        except InputError as error:
            raise InputError(f"{ref}: {error}") from None

    def shoots(self, namespace: str = "", selector: str = "", *, progress: bool = True) -> Iterator[Shoot]:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        pages = self.api.pages(collection(SHOOT, namespace), _PAGE_SIZE, selector)
        columns, shown = (*Progress.get_default_columns(), MofNCompleteColumn()), progress and sys.stderr.isatty()
        with Progress(
            *columns, console=Console(stderr=True), transient=True, disable=not shown, redirect_stdout=False
        ) as bar:
            task, done = bar.add_task("Shoots", total=None), 0
            while page := self.wait(anext(pages, None)):
                yield from map(Shoot.parse, page.items or ())
                done += len(page.items or ())
                bar.update(task, completed=done, total=done + page.metadata.remaining_item_count)

    def shoot(self, namespace: str, name: str) -> Shoot | None:
        found = self.wait(self.api.find(shoot_path(namespace, name)))
        return Shoot.parse(found) if found else None

    def config_map(self, namespace: str, name: str) -> dict[str, str]:
        found = self.wait(self.api.call("GET", f"/api/v1/namespaces/{namespace}/configmaps/{name}"))
        return dict(msgspec.json.decode(found).get("data") or {})

    def attempt(self, awaitable: Awaitable[_T]) -> _T | ApiError:
        """For a request whose refusal is an answer."""

        async def run() -> _T | ApiError:
            try:
                return await awaitable
            except ApiError as error:
                return error

        return self._runner.run(run())

    def wait(self, awaitable: Awaitable[_T]) -> _T:
        result = self.attempt(awaitable)
        if isinstance(result, ApiError):
            raise InputError(str(result))
        return result


@contextmanager
def connect(kubeconfig: str | None, context: str | None) -> Iterator[Garden]:
    with asyncio.Runner() as runner:
        api = Api(kubeconfig, context)
        garden = Garden(api, runner)
        garden.wait(api.__aenter__())
        try:
            yield garden
        finally:
            garden.wait(api.__aexit__())
