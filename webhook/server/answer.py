"""A decision, and the AdmissionReview that carries it back."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from webhook.admission.mutation import WARNING_PREFIX, Injection
from webhook.admission.ownership.notice import Notice
from webhook.admission.patch import Operation
from webhook.admission.validation import Ruling, denies
from webhook.model.config import Action, Exemption
from webhook.model.packed import Faults
from webhook.model.record import Source
from webhook.model.review import API_VERSION, Request
from webhook.model.text import quote, shorten

MAX_WARNING_LENGTH = 256
MAX_CAUSES, MAX_WARNINGS = 5000, 100
_MAX_ANNOTATION_LENGTH, _MAX_LOGGED = 4096, 20


class Answer(NamedTuple):
    rulings: Sequence[Ruling] = ()
    patch: Sequence[Operation] = ()
    warnings: Sequence[str] = ()
    injections: Sequence[Injection] = ()
    crash: str = ""

    @property
    def result(self) -> str:
        if self.crash:
            return "error"
        if self.rulings and denies(self.rulings):
            return "denied"
        return "patched" if self.patch else "allowed"

    @property
    def exemptions(self) -> dict[str, Exemption]:
        """By rule. Their reasons are for our log: anyone who reaches the port can read an answer."""
        return {each.rule: each.exemption for each in self.rulings if each.exemption}


class Reply(NamedTuple):
    """An encoded answer, with what the log and the metrics take from it. Plain values, which cross a pipe."""

    body: bytes
    result: str
    findings: Mapping[tuple[str, Action], int] = {}
    injected_values: Mapping[Source, int] = {}
    details: Mapping[str, Any] = {}
    """For the log."""
    faults: Faults | None = None
    """Of the Shoot's profile."""


def reply_to(request: Request, answer: Answer, faults: Faults | None = None) -> Reply:
    result = answer.result
    body = _encode(request, answer, result)
    if not (answer.rulings or answer.injections or answer.crash):
        return Reply(body, result, faults=faults)
    details = {
        "rules": sorted({ruling.rule for ruling in answer.rulings}),
        "exceptions": {rule: str(each) for rule, each in answer.exemptions.items()},
        "injected": {each.pool[:64]: each.exactly() for each in answer.injections[:_MAX_LOGGED]},
    }
    findings = Counter((each.rule, each.action) for each in answer.rulings)
    values = Counter(owned.source for each in answer.injections for owned in each.values.values())
    return Reply(body, result, findings, values, {"exception": answer.crash} if answer.crash else details, faults)


def try_again(request: Request, code: int, reason: str) -> bytes:
    """As an answer, which a failure policy of `Ignore` does not turn into an admission."""
    status = {"status": "Failure", "code": code, "message": reason, "details": {"retryAfterSeconds": 1}}
    return _review({"uid": request.uid, "allowed": False, "status": status})


def _encode(request: Request, answer: Answer, result: str) -> bytes:
    response: dict[str, Any] = {"uid": request.uid, "allowed": result in ("allowed", "patched")}
    if result == "error":
        message = f"shoot-admission failed on this request; its log has the cause under uid {shorten(request.uid)}"
        response["status"] = {"status": "Failure", "code": 500, "reason": "InternalError", "message": message}
    elif result == "denied":
        response["status"] = _invalid(request, [each for each in answer.rulings if each.action is Action.DENY])
    elif answer.patch:
        response["patchType"] = "JSONPatch"
        response["patch"] = msgspec.json.encode(answer.patch)  # As in Go, bytes become base64.
    if answer.warnings or answer.rulings or answer.injections:
        warnings = list(map(_mutators_warning, answer.warnings[:MAX_WARNINGS]))
        warnings += islice((_warning(each) for each in answer.rulings if each.action is Action.WARN), MAX_WARNINGS)
        extras = {"warnings": warnings[:MAX_WARNINGS], "auditAnnotations": _audit_annotations(answer)}
        response |= {key: value for key, value in extras.items() if value}
    return _review(response)


def _review(response: dict[str, Any]) -> bytes:
    return msgspec.json.encode({"apiVersion": API_VERSION, "kind": "AdmissionReview", "response": response})


def _invalid(request: Request, denials: Sequence[Ruling]) -> dict[str, Any]:
    """The Status of a native validation error. kubectl prints the causes, other clients the message."""
    kind, name = request.kind, request.name or ""
    denials, omitted = denials[:MAX_CAUSES], len(denials) - MAX_CAUSES
    errors = "; ".join(f"{each.field}: {each.text}" for each in denials) + f"; and {omitted} more" * (omitted > 0)
    return {
        "status": "Failure",
        "code": 422,
        "reason": "Invalid",
        "message": f"{kind.kind} {quote(name)} is invalid: {errors}",
        "details": {
            "group": kind.group,
            "kind": kind.kind,
            "name": name,
            "causes": [{"reason": "FieldValueInvalid", "field": each.field, "message": each.text} for each in denials],
        },
    }


def _mutators_warning(text: str) -> str:
    return WARNING_PREFIX + text if isinstance(text, Notice) else shorten(WARNING_PREFIX + text, MAX_WARNING_LENGTH)


def _warning(ruling: Ruling) -> str:
    """The API server may cut a longer one, and the rule id with it."""
    suffix = f" [{ruling.rule}]"
    return shorten(f"{ruling.field}: {ruling.message}", MAX_WARNING_LENGTH - len(suffix)) + suffix


def _audit_annotations(answer: Answer) -> dict[str, str]:
    entries: dict[str, Iterable[str]] = {
        "injected": (f"pool {quote(each.pool)}: {each.exactly()}: {each.why}" for each in answer.injections),
        "findings": (f"{each.rule} ({each.action}) at {each.field}" for each in answer.rulings),
        "exceptions": (f"{rule} excepted for {each.extent}" for rule, each in answer.exemptions.items()),
    }
    joined = {key: "; ".join(dict.fromkeys(islice(texts, MAX_WARNINGS))) for key, texts in entries.items()}
    return {key: shorten(text, _MAX_ANNOTATION_LENGTH) for key, text in joined.items() if text}
