"""Each pool of the request with its past."""

from collections.abc import Iterator

import msgspec

from webhook.admission.ownership.history import Origin, Pool
from webhook.admission.ownership.recovery import with_guessed_entry
from webhook.admission.ownership.update import Update
from webhook.gardener.pools import is_self_hosted
from webhook.model.keys import MANAGED
from webhook.model.kubelet import Kubelet
from webhook.model.record import NO_ENTRY, Entry
from webhook.model.shoot import Machine, Worker


def pools_of(update: Update) -> Iterator[Pool]:
    """Paired with the stored ones by name. Of pools that share one, only the first."""
    history, seen = update.history, set()
    stored = update.old.workers_by_name() if update.old else {}
    running = update.old is None and is_self_hosted(update.shoot)
    for index, worker in enumerate(update.shoot.workers):
        if worker.name in seen:
            continue
        seen.add(worker.name)
        recorded = history.stored.pools.get(worker.name, NO_ENTRY)
        carried = history.incoming.pools.get(worker.name, NO_ENTRY)
        if history.origin is Origin.COPY and recorded is not NO_ENTRY:
            yield Pool(
                index, worker, _as_recorded(worker, recorded), worker.kubelet, _block_of(recorded), recorded, carried
            )
        elif before := worker if running else stored.get(worker.name):  # U8 for a self-hosted Shoot.
            pool = Pool(index, worker, before, worker.kubelet, before.kubelet, recorded, carried)
            yield with_guessed_entry(pool, update) if history.is_guessed else pool
        else:
            yield Pool(
                index, worker, None, worker.kubelet, None, NO_ENTRY, NO_ENTRY if carried is recorded else carried
            )


def _as_recorded(worker: Worker, entry: Entry) -> Worker:
    return msgspec.structs.replace(worker, machine=Machine(entry.machine_type))


def _block_of(entry: Entry) -> Kubelet:
    return Kubelet.of({}, {key: MANAGED[key].spell(each.value) for key, each in entry.owned.items()})
