"""The pods that a new node gets before any other."""

from collections.abc import Iterable
from dataclasses import replace

from webhook.fleet.pods.demand import ANYWHERE, Demand, Resources
from webhook.gardener.nodes import CALICO, CILIUM, KUBE_PROXY, Daemon

_GARDENERS = "DaemonSet kube-system/"


def daemons_among(demands: Iterable[Demand]) -> list[Demand]:
    """One for each DaemonSet, with the most that any of its pods asks for. A new pool gets a kube-proxy too."""
    found: dict[str, Demand] = {}
    for demand in (each for each in demands if each.on_every_node):
        if _is(demand, KUBE_PROXY):
            demand = replace(demand, name=_GARDENERS + KUBE_PROXY.name, placement=ANYWHERE)
        first = found.get(demand.name, demand)
        found[demand.name] = replace(first, each=first.each.at_least(demand.each))
    return list(found.values())


def with_gardeners(daemons: list[Demand], gardeners: Iterable[Daemon]) -> list[Demand]:
    """Those that a dump has are taken from there."""

    def is_there(daemon: Daemon) -> bool:
        same = (CALICO, CILIUM) if daemon in (CALICO, CILIUM) else (daemon,)
        return any(_is(demand, each) for demand in daemons for each in same)

    return daemons + [
        Demand(_GARDENERS + each.name, Resources(each.cpu_milli, each.memory, pods=1), 1, 1, ANYWHERE, True)
        for each in gardeners
        if not is_there(each)
    ]


def _is(demand: Demand, daemon: Daemon) -> bool:
    return demand.name.startswith(_GARDENERS + daemon.name)
