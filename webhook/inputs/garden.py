"""The garden cluster, for commands that are not asynchronous."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import msgspec

from webhook.cluster.access import Access
from webhook.cluster.api import Api, ApiError, Page
from webhook.cluster.connection import proxy_for
from webhook.cluster.kubeconfig import context_in
from webhook.cluster.resources import collection, fetch_profile, shoot_path
from webhook.cluster.viewer import Viewer
from webhook.inputs.progress import progress_bar
from webhook.model.errors import ForbiddenProfileError, InputError, UnreadableProfileError
from webhook.model.kinds import SHOOT, ProfileRef
from webhook.model.profile import Profile
from webhook.model.profile_reader import identify, parse_whole
from webhook.model.review import UserInfo
from webhook.model.shoot import Shoot

_PAGE_SIZE, _SECONDS_TO_ASK = 250, 0.01
_RELISTS = 5
_VIEWER_SECONDS = 600
_T = TypeVar("_T")

log = logging.getLogger(__name__)


class RequestError(InputError):
    def __init__(self, error: ApiError) -> None:
        super().__init__(str(error))
        self.status = error.status


class _ViewerStatus(msgspec.Struct):
    kubeconfig: bytes


class _ViewerRequest(msgspec.Struct):
    status: _ViewerStatus


class Garden:
    def __init__(self, api: Api, runner: asyncio.Runner) -> None:
        self.api, self._runner = api, runner

    def profile(self, ref: ProfileRef) -> Profile | None:
        """One by one, since a project's members may not list the profiles of other projects."""
        answer = self.attempt(fetch_profile(self.api, ref))
        if isinstance(answer, ApiError) and answer.status == 403:
            raise ForbiddenProfileError(f"{ref}: {answer}")
        text = _or_raise(answer)
        try:
            return parse_whole(ref.kind, text) if text else None
        except InputError as error:
            raise UnreadableProfileError(f"{ref}: {error}") from None

    def listable(self, namespace: str, *, needed_by: str = "") -> str:
        """That namespace. In place of all, the context's, if the user may not list all."""
        answer = None if namespace else self.attempt(self.api.call("GET", collection(SHOOT), query={"limit": 1}))
        if not (isinstance(answer, ApiError) and answer.status == 403):
            return namespace
        if needed_by:
            raise InputError(
                f"{needed_by} needs the whole fleet, and you may not list all namespaces; name one with -n"
            )
        log.warning("you may not list the Shoots of all namespaces, so this is only about %s", self.api.namespace)
        return self.api.namespace

    def shoots(self, namespace: str = "", selector: str = "") -> Iterator[Shoot]:
        def key(shoot: Shoot) -> Hashable:
            return shoot.namespace, shoot.metadata.name

        return _despite_expiry(partial(self._listed, namespace, selector), key)

    def _listed(self, namespace: str, selector: str) -> Iterator[Shoot]:
        pages = self._read_ahead(self.api.pages(collection(SHOOT, namespace), _PAGE_SIZE, selector))
        with progress_bar() as bar:
            task, listed = bar.add_task("Shoots", total=None), 0
            for page in pages:
                listed += len(page.items or ())
                bar.update(task, total=listed + page.metadata.remaining_item_count)
                for item in page.items or ():
                    yield Shoot.parse(item)
                    bar.advance(task)

    def profile_texts(self, kind: str, namespace: str) -> Iterator[msgspec.Raw]:
        """In small pages, since each is large."""

        def listed() -> Iterator[msgspec.Raw]:
            for page in self._read_ahead(self.api.pages(collection(kind, namespace), _PAGE_SIZE // 10)):
                yield from page.items or ()

        return _despite_expiry(listed, lambda text: identify(kind, text)[0])

    def _read_ahead(self, pages: AsyncIterator[Page]) -> Iterator[Page]:
        """The API server takes longer to put a page together than we do to judge one, so both work at once."""
        page = self.wait(anext(pages, None))
        while page:
            following = self._runner.get_loop().create_task(_outcome(anext(pages, None)))
            self.wait(asyncio.wait([following], timeout=_SECONDS_TO_ASK))
            yield page
            page = _or_raise(self.wait(following))

    def shoot(self, namespace: str, name: str) -> Shoot | None:
        found = self.wait(self.api.find(shoot_path(namespace, name)))
        return Shoot.parse(found) if found else None

    def viewer(self, namespace: str, name: str) -> Viewer:
        """For as short a time as Gardener allows. At the landscape's own address, since a member chooses the other."""
        kind = {"apiVersion": "authentication.gardener.cloud/v1alpha1", "kind": "ViewerKubeconfigRequest"}
        request = {**kind, "spec": {"expirationSeconds": _VIEWER_SECONDS}}
        answer = self.wait(self.api.call("POST", f"{shoot_path(namespace, name)}/viewerkubeconfig", request))
        try:
            text = msgspec.json.decode(answer, type=_ViewerRequest).status.kubeconfig.decode()
        except ValueError:
            raise InputError("the answer of viewerkubeconfig has no kubeconfig") from None
        context = context_in(text, liked="-internal")
        return Viewer(context.cluster, context.user, proxy_for(context.cluster))

    def config_map(self, namespace: str, name: str) -> dict[str, str]:
        return self.wait(self._config_map(namespace, name))

    def visible_config_map(self, namespace: str, name: str) -> dict[str, str] | None:
        return self._if_visible(self._config_map(namespace, name))

    async def _config_map(self, namespace: str, name: str) -> dict[str, str]:
        found = await self.api.call("GET", f"/api/v1/namespaces/{namespace}/configmaps/{name}")
        return dict(msgspec.json.decode(found).get("data") or {})

    def visible_items(self, path: str, selector: str = "") -> list[dict[str, Any]] | None:
        """Of a short list. None if it is not there, or not for this user."""
        found = self._if_visible(self.api.call("GET", path, query={"labelSelector": selector}))
        return None if found is None else list(msgspec.json.decode(found).get("items") or ())

    def _if_visible(self, read: Awaitable[_T]) -> _T | None:
        answer = self.attempt(read)
        return None if isinstance(answer, ApiError) and answer.status in (403, 404) else _or_raise(answer)

    def who_am_i(self) -> UserInfo:
        body = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        found = self.wait(self.api.call("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body))
        return msgspec.convert(msgspec.json.decode(found)["status"]["userInfo"], UserInfo)

    def attempt(self, awaitable: Awaitable[_T]) -> _T | ApiError:
        """For a request whose refusal is an answer."""
        return self._runner.run(_outcome(awaitable))

    def wait(self, awaitable: Awaitable[_T]) -> _T:
        return _or_raise(self.attempt(awaitable))


def _despite_expiry(listed: Callable[[], Iterator[_T]], key: Callable[[_T], Hashable]) -> Iterator[_T]:
    """If the list expires under way, it is read again, without the items that have been given out.

    A slow reader outlasts it many times, so only the attempts that bring nothing new are limited.
    """
    seen: set[Hashable] = set()
    in_vain = 0
    while True:
        try:
            for item in listed():
                if (name := key(item)) not in seen:
                    seen.add(name)
                    in_vain = 0
                    yield item
            return
        except RequestError as error:
            in_vain += 1
            if error.status != 410 or in_vain > _RELISTS:
                raise


async def _outcome(awaitable: Awaitable[_T]) -> _T | ApiError:
    try:
        return await awaitable
    except ApiError as error:
        return error


def _or_raise(outcome: _T | ApiError) -> _T:
    if isinstance(outcome, ApiError):
        raise RequestError(outcome)
    return outcome


@contextmanager
def connect(access: Access) -> Iterator[Garden]:
    with asyncio.Runner() as runner:
        api = Api(access)
        garden = Garden(api, runner)
        garden.wait(api.__aenter__())
        try:
            yield garden
        finally:
            for task in asyncio.all_tasks(runner.get_loop()):  # A page that was being read ahead.
                task.cancel()
            garden.wait(api.__aexit__())
