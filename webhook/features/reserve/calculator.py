"""A formula applied to a machine that no profile needs to know."""

from typing import NamedTuple

from webhook.admission.sizing.allocatable import Allocatable, allocatable
from webhook.admission.sizing.formulas import Node, Term, Terms, reserve
from webhook.admission.sizing.pods import max_pods
from webhook.gardener.defaults import DEFAULT_MAX_PODS
from webhook.model.config import FormulaName, MaxPodsConfig
from webhook.model.kubelet import Kubelet
from webhook.model.profile import MachineType
from webhook.model.quantity import Quantity


class Calculation(NamedTuple):
    terms: Terms
    allocatable: Allocatable
    """On a node that reports all of the given memory."""

    @property
    def kube_reserved(self) -> dict[str, str]:
        return {key: term.value.text for key, term in self.terms.items()}


def pods_per_node(explicit: int | None, config: MaxPodsConfig, machine_type: str, cpu_milli: int) -> Term:
    """Given both a number and pods per core, the kubelet takes the smaller."""
    computed = max_pods(config, machine_type, cpu_milli)
    if explicit is not None and not (computed and config.pods_per_core and computed.value.value < explicit):
        return Term(Quantity.parse(explicit), "as given")
    return computed or Term(Quantity.parse(DEFAULT_MAX_PODS), "the default")


def calculate(formula: FormulaName, node: Node) -> Calculation:
    terms = reserve(formula, node)
    kubelet = Kubelet({"kubeReserved": {key: term.value.text for key, term in terms.items()}})
    return Calculation(terms, allocatable(MachineType("", node.cpu_milli, node.memory), kubelet, node.memory))
