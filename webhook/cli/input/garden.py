"""The garden cluster, for commands that are not asynchronous. It is only ever read."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from webhook.cluster.api import Api, ApiError, Page
from webhook.cluster.resources import collection, fetch_profile
from webhook.model.errors import InputError
from webhook.model.profile import Profile
from webhook.model.shoot import SHOOT, ProfileRef

_PAGE_SIZE = 250
_T = TypeVar("_T")


class Garden:
    def __init__(self, api: Api, runner: asyncio.Runner) -> None:
        self._api, self._runner = api, runner

    def profile(self, ref: ProfileRef) -> Profile | None:
        """One by one, since a project's members may not list the profiles of other projects."""
        try:
            return self.wait(fetch_profile(self._api, ref))
        except InputError as error:
            raise InputError(f"{ref}: {error}") from None

    def shoot_pages(self, namespace: str) -> Iterator[Page]:
        pages = self._api.pages(collection(SHOOT, namespace), _PAGE_SIZE)
        while page := self.wait(anext(pages, None)):
            yield page

    def wait(self, awaitable: Awaitable[_T]) -> _T:
        async def run() -> _T:
            return await awaitable

        try:
            return self._runner.run(run())
        except ApiError as error:
            raise InputError(str(error)) from None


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
