"""Prometheus metrics. Every label has a fixed set of values, so all series exist from the start."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from webhook import __version__
from webhook.admission.registry import RULES
from webhook.admission.validation import OBJECT_LIMIT
from webhook.model.config import Action, Config
from webhook.model.record import Source
from webhook.server import logs
from webhook.server.answer import Reply
from webhook.server.profiles import ProfileSource
from webhook.server.worker import Worker

_PREFIX = "shoot_admission"
_RESULTS = ("allowed", "patched", "denied", "bad_request", "overloaded", "error")
_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self, config: Config, source: ProfileSource, worker: Worker) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("build", "The running version.", namespace=_PREFIX, registry=registry).info({"version": __version__})

        labels = ("webhook", "result")
        requests = Counter("requests", "Reviews answered.", labels, _PREFIX, registry=registry)
        latency = Histogram(
            "request_duration_seconds", "Time to answer.", labels, _PREFIX, registry=registry, buckets=_BUCKETS
        )
        self._by_result = {
            (webhook, result): (requests.labels(webhook, result), latency.labels(webhook, result))
            for webhook in ("mutate", "validate")
            for result in _RESULTS
        }

        self._findings = Counter("findings", "Findings of rules.", ("rule", "action"), _PREFIX, registry=registry)
        for rule in RULES.values():
            scoped = (scope.rules[rule.id] for scope in config.scopes if rule.id in scope.rules)
            for action in {rule.action(config), *scoped} - {Action.OFF}:
                self._findings.labels(rule.id, action)
        injections = Counter("injections", "Values newly written to pools.", ("source",), _PREFIX, registry=registry)
        self._injections = {source: injections.labels(source) for source in Source}

        gates = Gauge("feature_gate", "1 if the gate is on.", ("gate",), _PREFIX, registry=registry)
        for gate, enabled in config.feature_gates.model_dump(by_alias=True).items():
            gates.labels(gate).set(enabled)

        store = source.store
        self.gauge("profiles", "Profiles in the cache.", lambda: len(store))
        self.gauge("profile_cache_age_seconds", "Time since the cache was last known to be current.", source.age)
        self.gauge("unreadable_profiles", "Profiles that cannot be read.", store.unreadable)
        self.gauge("unreadable_overrides", "Overrides that are skipped as unreadable.", store.skipped_overrides)
        self.gauge("uncached_profiles", "Profiles that the cache has no room for.", store.uncached)
        self.gauge("worker_queue", "Large reviews that wait for the worker, or are in it.", lambda: len(worker.turns))
        refusals = Counter("refusals", "Requests told to try again.", ("code",), _PREFIX, registry=registry)
        self.refusals = {code: refusals.labels(code) for code in (429, 503, 504)}
        self._findings.labels(OBJECT_LIMIT, Action.DENY)
        registry.register(worker.restarts)
        registry.register(logs.DROPPED)

    def gauge(self, name: str, documentation: str, read: Callable[[], float]) -> None:
        Gauge(name, documentation, namespace=_PREFIX, registry=self.registry).set_function(read)

    def observe(self, webhook: str, result: str, seconds: float) -> None:
        requests, latency = self._by_result[webhook, result]
        requests.inc()
        latency.observe(seconds)

    def count(self, reply: Reply) -> None:
        for labels, number in reply.findings.items():
            self._findings.labels(*labels).inc(number)
        for source, number in reply.injected_values.items():
            self._injections[source].inc(number)
