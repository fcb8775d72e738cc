"""HTTP. One place reads a review, turns a crash into an answer, and accounts for the request."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from webhook.model.errors import InputError
from webhook.model.review import Review
from webhook.model.text import shorten
from webhook.server.answer import Answer, describe_injections, encode
from webhook.server.bodies import Bodies, RefusedError
from webhook.server.metrics import Metrics
from webhook.server.webhooks import Webhooks


@dataclass(slots=True)
class Health:
    started: bool = False
    stopping: bool = False
    in_flight: int = 0


class _Reply(web.Response):
    async def write_eof(self, data: bytes = b"") -> None:
        await super().write_eof(data)
        self.body = None  # aiohttp keeps a connection's last response for as long as it is idle.


def admission_app(webhooks: Webhooks, metrics: Metrics, health: Health) -> web.Application:
    app = web.Application()
    bodies = Bodies()
    app.router.add_post("/mutate", _handler("mutate", webhooks.mutate, bodies, metrics, health))
    app.router.add_post("/validate", _handler("validate", webhooks.validate, bodies, metrics, health))
    return app


def status_app(metrics: Metrics, health: Health) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readyz(_: web.Request) -> web.Response:
        if health.stopping or not health.started:
            reason = "shutting down" if health.stopping else "waiting for the profiles and the certificate"
            return web.Response(status=503, text=f"{reason}\n")
        return web.Response(text="ok\n")

    async def expose(_: web.Request) -> web.Response:
        return web.Response(body=generate_latest(metrics.registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app = web.Application()
    app.add_routes([web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", expose)])
    return app


def _handler(
    name: str, decide: Callable[[Review], Awaitable[Answer]], bodies: Bodies, metrics: Metrics, health: Health
) -> Handler:
    log = structlog.get_logger().bind(webhook=name)

    def refuse(status: int, reason: str, started: float) -> web.Response:
        metrics.observe(name, "overloaded" if status == 429 else "bad_request", time.perf_counter() - started)
        log.warning("bad request", error=reason)
        response = web.Response(status=status, text=f"{reason}\n")
        if status == 429:
            response.headers["Retry-After"] = "1"  # The API server then tries again, while it has time.
        return response

    async def answer_to(review: Review) -> tuple[Answer, str, bytes]:
        request = review.request
        try:
            answer = await decide(review)
            result = answer.result
            return answer, result, encode(request, answer, result)
        except (InputError, RecursionError):
            raise
        except Exception:
            log.exception("review failed", uid=shorten(request.uid))
            answer = Answer(crashed=True)
            return answer, answer.result, encode(request, answer, answer.result)

    async def handle(http: web.Request) -> web.Response:
        started = time.perf_counter()
        health.in_flight += 1
        try:
            if (whole := bodies.at_hand(http)) is not None:
                return await respond(Review(whole), started)
            async with bodies.reading(http) as whole:
                return await respond(Review(whole), started)
        except RefusedError as error:
            return refuse(error.status, str(error), started)
        except RecursionError:
            return refuse(400, "the body is nested too deeply", started)
        except InputError as error:
            return refuse(400, str(error), started)
        except ConnectionError:
            return refuse(400, "the caller went away before it had sent the body", started)
        finally:
            health.in_flight -= 1

    async def respond(review: Review, started: float) -> web.Response:
        answer, result, body = await answer_to(review)
        request, seconds = review.request, time.perf_counter() - started
        metrics.observe(name, result, seconds)
        metrics.count(answer)
        log.info(
            "review",
            uid=request.uid[:64],
            operation=request.operation[:16],
            kind=request.kind.kind[:64],
            namespace=(request.namespace or "")[:253],
            name=(request.name or "")[:253],
            user=request.user_info.username[:253],
            dryRun=bool(request.dry_run),
            decision=result,
            rules=sorted({ruling.rule for ruling in answer.rulings}) if answer.rulings else (),
            exceptions={rule: str(each) for rule, each in answer.exemptions.items()},
            injected=describe_injections(answer.injections),
            microseconds=int(seconds * 1e6),
        )
        response = _Reply(body=body, content_type="application/json")
        if health.stopping:
            response.force_close()  # The caller's next request then goes to another replica.
        return response

    return handle
