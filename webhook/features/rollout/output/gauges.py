"""The fleet's gauges, for `--metrics-port`."""

from webhook.features.rollout.causes import Cause
from webhook.features.rollout.report import Report
from webhook.fleet.adoption import Adoption
from webhook.model.errors import InputError


class Gauges:
    def __init__(self, host: str, port: int | None) -> None:
        from prometheus_client import CollectorRegistry, Gauge, start_http_server

        self.registry = CollectorRegistry()

        def gauge(name: str, documentation: str, *labels: str) -> Gauge:
            return Gauge(name, documentation, labels, "shoot_admission", registry=self.registry)

        self._pools = gauge("fleet_pools", "Worker pools, by adoption.", "adoption")
        self._rolled = gauge("fleet_rolled_pools", "Adopted pools whose nodes are known to run their values.")
        self._left = gauge("rollout_pools_left", "Pools that the last pass left, by cause.", "cause")
        self._missing = gauge(
            "fleet_missing_memory_bytes", "Wanted but not reserved, with awake pools at their maximum."
        )
        self._shoots = gauge("rollout_shoots", "Shoots in the last pass, by state.", "state")
        self._halted = gauge("rollout_halted", "1 if failures have halted the rollout.")
        self._passed = gauge("rollout_last_pass_timestamp_seconds", "When a pass last came to its end.")
        try:
            if port:
                start_http_server(port, host, self.registry)
        except OSError as error:
            raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None

    def show(self, report: Report) -> None:
        for adoption in Adoption:
            self._pools.labels(adoption).set(report.adoption[adoption])
        for state, number in report.states.items():
            self._shoots.labels(state).set(number)
        causes = report.causes
        for cause in Cause:
            self._left.labels(cause).set(causes.get(cause, 0))
        self._rolled.set(report.rolled)
        self._missing.set(report.missing_memory)
        self._halted.set(report.halted)
        self._passed.set_to_current_time()
