"""The configuration, from its file and the command line."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from webhook.admission.validation import check_rule_ids
from webhook.cli.input.files import load, only
from webhook.model.config import Config, FeatureGates
from webhook.model.errors import InputError
from webhook.model.markup.documents import Document
from webhook.model.spelling import did_you_mean
from webhook.model.text import quote


def load_config(file: str | None, gate_flags: Sequence[str], *, offline: bool = True) -> Config:
    """Offline, `KubeReservedDefaults` is on unless someone turns it off: what it would do is the question."""
    config = load(file, _parse) if file else Config()
    stated = config.feature_gates.model_dump(by_alias=True, exclude_unset=True)
    gates = FeatureGates.read({"KubeReservedDefaults": offline, **stated, **_parse_gates(gate_flags)})
    max_pods = config.max_pods
    if file and max_pods.eni_limits_file:
        from webhook.cli.input.eni import read_eni_limits

        limits = load(str(Path(file).parent / max_pods.eni_limits_file), read_eni_limits)
        max_pods = max_pods.model_copy(update={"eni_limits": limits | max_pods.eni_limits})
    return config.model_copy(update={"feature_gates": gates, "max_pods": max_pods})


def _parse(documents: Iterable[Document]) -> Config:
    document = only(documents)
    config = Config.read_at(document)
    try:
        check_rule_ids(config)
    except InputError as error:
        raise document.locate(error) from None
    return config


def _parse_gates(flags: Sequence[str]) -> dict[str, bool]:
    known, gates = list(FeatureGates().model_dump(by_alias=True)), {}
    for pair in filter(str.strip, ",".join(flags).split(",")):
        name, _, value = (part.strip() for part in pair.partition("="))
        if name not in known:
            advice = did_you_mean(name, known) or f"; the gates are {', '.join(known)}"
            raise InputError(f"--feature-gates: unknown gate {quote(name)}{advice}")
        if value.lower() not in ("true", "false"):
            raise InputError(f"--feature-gates: {quote(pair)} needs a value; write {name}=true or {name}=false")
        gates[name] = value.lower() == "true"
    return gates
