"""One pass over a cluster: bring the ledger up to date, and start what the budgets allow."""

from datetime import UTC, datetime

from webhook.features.rollout.allowance import Allowance
from webhook.features.rollout.assess import Assessment, StoredShoot
from webhook.features.rollout.cluster.books import Books
from webhook.features.rollout.cluster.run import Run
from webhook.features.rollout.cluster.start import Starter
from webhook.features.rollout.progress import Progress, progress, taken_over
from webhook.features.rollout.report import Report
from webhook.features.rollout.wave import Wave, nodes_of
from webhook.fleet.adoption import missing_memory
from webhook.fleet.rolls import adopted_and_rolled
from webhook.inputs.live import Live
from webhook.model.errors import InputError


def one_pass(run: Run, allowances: dict[str, Allowance]) -> Report:
    books, report = Books(run), Report(run.choice.namespace)
    run.begin_a_pass(books.ledger)
    assessments = _survey(run, books, report)
    books.save()
    with Live(run.sources.garden, 1, run.go_on) as live:
        wave = Wave(run.goal, assessments, books.ledger, Starter(run, books, live, allowances), datetime.now(UTC))
        try:
            for line in wave.run():
                report.lines.append(line)
            books.ledger.end_a_pass(datetime.now(UTC), {} if report.has_a_fault else wave.idle_stages())
            books.save()
        except InputError as error:
            report.error = error
    report.failures, report.halted, report.not_waited_for = wave.failures, wave.halted, wave.stages.not_waited_for()
    report.shoots_in_flight, report.nodes_in_flight = len(wave.slots), nodes_of(wave.slots.values())
    return report


def _survey(run: Run, books: Books, report: Report) -> list[Assessment]:
    """Budgets and failures are those of the namespace or cluster, whichever Shoots this pass may start."""
    choice, assessments = run.choice, []
    unseen = {uid for uid, each in books.ledger.flights.items() if choice.namespace in ("", each.namespace)}
    for shoot in run.sources.garden.shoots(choice.namespace):
        run.go_on()
        stored = run.stored(shoot)
        unseen.discard(stored.uid)
        flight, text = _progress(stored, run, books)
        books.enter(stored.uid, flight, text, stored.config.migration.contact)
        found = stored.assess(flight)
        found.progress, found.is_chosen = text, choice.includes(shoot, stored.lifecycle)
        if found.is_chosen:
            _count(stored, run.goal.min_change, report)
        elif not choice._replace(purposes=()).includes(shoot, stored.lifecycle):
            found.tasks, found.left = [], {}  # A purpose that is not chosen still comes before a later one.
        if found.tasks or found.left or flight:
            assessments.append(found)
    for uid in unseen:
        books.enter(uid, None)
    books.ledger.take_over(choice.namespace)
    return assessments


def _progress(stored: StoredShoot, run: Run, books: Books) -> Progress:
    shoot, flight = stored.shoot, books.ledger.flights.get(stored.uid)
    if flight is None and not books.ledger.has_taken_over(shoot.namespace):
        flight = taken_over(shoot, stored.lifecycle, stored.stage(), stored.now)
    return progress(flight, shoot, stored.lifecycle, stored.now, run.goal.soak) if flight else Progress(None)


def _count(stored: StoredShoot, min_change: float, report: Report) -> None:
    pools = stored.pools
    report.adoption.update(each.adoption for each in pools)
    report.rolled += len(adopted_and_rolled(pools, stored.shoot, stored.lifecycle))
    report.below_min_change += sum(bool(each.change) and not each.is_outstanding(min_change) for each in pools)
    report.missing_memory += 0 if stored.lifecycle.hibernated else missing_memory(pools)
