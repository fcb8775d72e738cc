"""How many pods a node takes."""

from webhook.admission.sizing.formulas import Term
from webhook.model.config import EniLimit, MaxPodsConfig
from webhook.model.quantity import Quantity
from webhook.model.text import quote


class UnknownInstanceTypeError(LookupError):
    pass


def max_pods(config: MaxPodsConfig, machine_type: str, cpu_milli: int, addresses: int | None = None) -> Term | None:
    """From pods per core, else from the ENI limits, else None. `addresses` is what the node's CIDR holds."""
    if config.pods_per_core:
        pods = max(1, config.pods_per_core * cpu_milli // 1000)
        arithmetic = f"{config.pods_per_core} x {cpu_milli / 1000:g} cores"
    elif not config.eni_limits:
        return None
    elif machine_type in config.eni_limits:
        pods, arithmetic = _eni_pods(config, config.eni_limits[machine_type], cpu_milli)
    else:
        raise UnknownInstanceTypeError(f"the ENI limits have no instance type {quote(machine_type)}")
    for cap, name in ((config.limit, "maxPods.limit"), (addresses, "the node CIDR"), (2**31 - 1, "the API")):
        if cap is not None and cap < pods:
            pods, arithmetic = cap, f"{arithmetic}, capped at {cap} by {name}"
    return Term(Quantity.parse(pods), arithmetic)


def _eni_pods(config: MaxPodsConfig, limit: EniLimit, cpu_milli: int) -> tuple[int, str]:
    interfaces = limit.interfaces - config.custom_networking
    slots, arithmetic = interfaces * (limit.addresses - 1), f"{interfaces} interfaces x {limit.addresses - 1}"
    if config.eni_mode == "ip":
        return slots + 2, f"{arithmetic} addresses + 2"
    cap = 110 if cpu_milli <= 30_000 else 250
    return min(slots * 16 + 2, cap), f"{arithmetic} prefixes x 16 + 2, at most {cap}"
