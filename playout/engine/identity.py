"""Whether an experiment is the one that a run was made with."""

from pathlib import Path

from playout.contract.abilities import ScriptReading, Settings
from playout.contract.compounds import FAILURE
from playout.contract.experiment import Experiment
from playout.errors import InputError
from playout.programs.reach.code import UserCode
from playout.results.store.manifest import Manifest


def identity(code: UserCode) -> dict[str, str]:
    return {"name": code.name, "fingerprint": code.fingerprint}


def is_same_code(stored: dict[str, str] | None, code: UserCode | None) -> bool:
    if not stored or not code:
        return not stored and not code
    return stored["name"] == code.name and code.matches(stored["fingerprint"])


def refusal(path: Path, difference: str) -> InputError:
    return InputError(f"{path} {difference}. Choose another --out for a new run.")


def check_experiment(path: Path, stored: Manifest, experiment: Experiment) -> None:
    """Refuse an experiment that would not give the stored rows."""
    code, name = experiment.code, stored.experiment
    if name != experiment.name or bool(stored.code) != bool(code):
        other = (code and code.reference) or experiment.name
        raise refusal(path, f"holds the experiment {name}, not {other}")
    if stored.revision != experiment.revision:
        raise refusal(
            path, f"holds revision {stored.revision} of {name}, not {experiment.revision}"
        )
    has_same_shape = stored.fields == {each.name: each.kind for each in experiment.metrics}
    if not (is_same_code(stored.code, code) if code else has_same_shape):
        raise refusal(path, f"was written by other code: {changed(name, stored)}")


def changed(name: str, stored: Manifest) -> str:
    """Why a function may have another fingerprint than a run has stored."""
    reread = ", or the release that made the run left out set-up that now counts. See the changelog"
    return f"{name} has changed since" + reread * bool(stored.code and stored.vary_seeds is None)


def stored_settings(stored: Manifest) -> Settings:
    shape = dict(stored.fields)
    reading = ScriptReading(stored.reset, stored.vary_seeds)
    mode = "auto" if stored.mode == "compiled" else stored.mode  # which only says that it compiles
    return Settings(stored.seed, mode, FAILURE in shape.values(), shape, reading)
