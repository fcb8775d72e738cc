"""U11: a stand-in for a record that cannot be read."""

from dataclasses import replace

from webhook.admission.ownership.copies import significant
from webhook.admission.ownership.history import Origin, Pool
from webhook.admission.ownership.update import Update
from webhook.gardener.defaults import STAMP, max_pods
from webhook.model.kubelet import NO_KUBELET, Kubelet
from webhook.model.record import NO_ENTRY, Entry, Ours, Owned, Source
from webhook.model.shoot import Worker


def with_guessed_entry(pool: Pool, update: Update) -> Pool:
    """A stored value is taken for ours if we would have written it, or if the client left it out."""
    before, stored, arrived = pool.before, pool.stored, pool.arrived or NO_KUBELET
    if before is None or stored is None:
        return pool
    update.work.spend(stored, arrived)
    recognised = _recognised(before, stored, update)
    absent = {key: Owned(value, Source.FORMULA) for key, value in stored.values.items() if key not in arrived.values}
    created = bool(recognised) and significant(stored.rest) == significant(update.history.shoot_level.rest)

    if update.history.origin is Origin.UNREADABLE and before.machine.type == pool.worker.machine.type:
        if not recognised.keys() >= STAMP.keys():  # A single value may well be the user's.
            recognised, created = {}, False
        if not created:  # Without knowing which settings were copies, put back all that are absent.
            pool = replace(pool, arrived=Kubelet.of({**stored.rest, **arrived.rest}, arrived.spelling))
    elif pool.arrived is None or significant(arrived.rest) == significant(update.shoot.kubelet.rest) != {}:
        created = bool(recognised or absent)  # At the API server's second call, it arrives with our copy.

    if pool.carried is NO_ENTRY:
        entry = Entry(before.machine.type, created, {**absent, **recognised})
        return replace(pool, recorded=entry, carried=entry)
    # The request brings a readable record: an export's, or ours from the API server's first call.
    claimed = {key: Owned(value, Source.FORMULA) for key, value in stored.values.items() if key in pool.carried.owned}
    claimed |= {key: each for key, each in pool.carried.owned.items() if each.value == stored.values.get(key)}
    return replace(pool, recorded=Entry(before.machine.type, pool.carried.created, {**absent, **recognised, **claimed}))


def _recognised(before: Worker, stored: Kubelet, update: Update) -> Ours:
    sizer = replace(update.sizer, profile=update.submission.old_profile, warnings=[])
    wanted, shoot_level = sizer.everything(before, max_pods(stored)), update.shoot_level.for_pool({}, {}).before
    recognised = {}
    for key, value in stored.values.items():
        if key in wanted and value == wanted[key].value:
            recognised[key] = Owned(value, wanted[key].source)
        elif value == shoot_level.get(key):
            recognised[key] = Owned(value, Source.SHOOT)
    return recognised
