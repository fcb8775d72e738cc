"""Which of a workload's node selectors a new pool can satisfy."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from webhook.admission.rules.pools import DNS_LABEL, MAX_NAME_LENGTH
from webhook.features.fit.groups import named_pool
from webhook.fleet.pods.demand import Demand, Requirement
from webhook.fleet.pods.spec import RESOURCE
from webhook.gardener.nodes import OF_EVERY_NODE, POOL, SYSTEM_COMPONENTS
from webhook.model.text import quote

_NOT_OURS_TO_SET = ("kubernetes.io", "k8s.io", "gardener.cloud")
_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")


def drop_the_unmodelled(demand: Demand) -> None:
    """They are named instead."""
    for key in (each.key for each in demand.placement.requirements() if not _is_modelled(each)):
        is_resource = key.startswith(RESOURCE)
        demand.unmodelled.append(
            f"the {'resource' if is_resource else 'node label'} {quote(key.removeprefix(RESOURCE))}"
        )
    if demand.has_unseen_volume:
        demand.unmodelled.append("persistent volumes, which are bound to a zone; add them to the input")
    demand.placement = demand.placement.only(lambda each: _is_modelled(each) and each[:2] != (POOL, "Exists"))


def _is_modelled(requirement: Requirement) -> bool:
    key = requirement.key
    is_ours = not (key.startswith(RESOURCE) or key.rpartition("/")[0].endswith(_NOT_OURS_TO_SET))
    return (is_ours or key in (*OF_EVERY_NODE, POOL, SYSTEM_COMPONENTS)) and requirement.operator in _OPERATORS


def name_their_pools(demands: Sequence[Demand], existing: Collection[str]) -> dict[Demand, str]:
    """Those that select a pool by name get a new one of that name, with the labels that any of them needs.

    Returns why that cannot be, for some.
    """
    by_name, unplaced = defaultdict(list), {}
    for demand in filter(named_pool, demands):
        first = (each for terms in demand.placement.needs for each in terms[0] if each[:2] == (POOL, "In"))
        names = next(first).values
        if free := [
            each
            for each in names
            if each not in existing and DNS_LABEL.fullmatch(each) and len(each) <= MAX_NAME_LENGTH
        ]:
            by_name[free[0]].append(demand)
        elif names[0] in existing:
            advice = "raise its maximum, or change its type"
            unplaced[demand] = f"it selects the pool {quote(names[0])}, which cannot take it; {advice}"
        else:
            unplaced[demand] = f"it selects the pool {quote(names[0])}, and no pool can have that name"
    for name, members in by_name.items():
        labels = {key: value for each in members for key, value in each.placement.own_labels} | {POOL: name}
        term = tuple(Requirement(key, "In", (value,)) for key, value in labels.items())
        for demand in members:
            demand.placement = demand.placement._replace(needs=(*demand.placement.needs, (term,)))
    return unplaced


def names_of_pools(demands: Sequence[Demand]) -> set[str]:
    """Those that a selector asks for or rules out, and that no other pool may get."""
    requirements = (each for demand in demands for each in demand.placement.requirements())
    return {name for each in requirements if each.key == POOL for name in each.values}
