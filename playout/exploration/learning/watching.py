"""Watch the user's bot in some first trials, to find what it is given and what it may answer."""

import inspect
import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from playout.errors import InputError
from playout.exploration.learning import bots
from playout.exploration.learning.choices import choices_of
from playout.exploration.learning.decision import Decision
from playout.exploration.learning.game import Game
from playout.exploration.learning.situations import Feature, features_of, novelty
from playout.exploration.learning.sketches import Sketch, sketch
from playout.support import visits

_SEED = 0  # so that the form of a situation does not depend on the run's
_DECISIONS, _TRIALS = 5000, 2048  # that are watched, at least the one or the other
_FEWEST_ALLOWED, _MOST_ALLOWED, _ROOM = 1000, 90_000, 50  # decisions in a trial
_MOST_LABELS = 1000
_HOPELESS, _DOUBTFUL, _ENOUGH_TO_TELL = 0.97, 0.4, 500
_log = logging.getLogger("playout")


def _labels_in(sketch: Any) -> Iterator[str]:
    if isinstance(sketch, str):
        yield sketch
    elif isinstance(sketch, list | dict):
        for each in sketch.values() if isinstance(sketch, dict) else sketch:
            yield from _labels_in(each)


def _on_novelty(name: str, features: Sequence[Feature]) -> list[str]:
    """Refuse situations that never repeat, and warn of those that seldom do."""
    if (
        not features
        or len(features[0].seen) < _ENOUGH_TO_TELL
        or (share := novelty(features)) < _DOUBTFUL
    ):
        return []
    worst = max(features, key=lambda feature: len(set(feature.seen)))
    said = (
        f"The situations of {name} hardly repeat: of its first {len(worst.seen):,} decisions, "
        f"{share:.0%} met one that no other did. The argument {worst.name} alone took "
        f"{len(set(worst.seen)):,} values. Round it, or give the bot only what matters of it"
    )
    if share > _HOPELESS:
        raise InputError(f"{said}, since no table can be learned like this.")
    return [f"{said}, or much of the table will stay as it is."]


def _features(bot: bots.Bot, arguments: dict[str, list[Sketch]]) -> Iterator[Feature]:
    """An argument that always has its private default tells no situations apart, and stays out."""
    private = {name: json.loads(sketch(value)) for name, value in bot.private_defaults.items()}
    for name, found in arguments.items():
        if name not in private or any(each != private[name] for each in found):
            yield from features_of(name, found)


def watch(game: Game, choices: str | Sequence[Any] | None, stop: Any) -> Decision:
    names, spy = list(game.bot.signature.parameters), game.with_bot("spy", bots.spy(game.bot))
    cell, trials, longest = game.packed(spy), range(1), 0
    texts: list[str] = []
    changed: set[str] = set()
    while trials.start < _TRIALS and len(texts) < _DECISIONS * (len(names) + 1):
        for noted, batch in game.interpreted(cell, _SEED, trials, stop):
            if batch.errors:
                game.experiment.sampler(game.cell, _SEED, stop)(trials.start, len(trials))
                raise InputError(f"{game.bot.name} cannot be watched. {min(batch.errors.values())}")
            lengths, labels = noted.lists(visits.TEXTS_FIELD)
            texts += [labels.texts[code] for code in labels.codes] if labels else []
            longest = max(longest, int(lengths.max()) // (len(names) + 1))
            changed.update(name.partition(".")[0] for name in batch.was_reset)
        trials = range(trials.stop, trials.stop + min(trials.stop, _TRIALS // 16))
    if not texts:
        raise InputError(
            f"{game.experiment.name} did not call {game.bot.name} in {trials.start:,} trials. "
            "Give --decide the function that makes its choices."
        )
    sketches = {text: json.loads(text) for text in set(texts)}
    *arguments, answers = (
        [sketches[text] for text in texts[n :: len(names) + 1]] for n in range(len(names) + 1)
    )
    features = [*_features(game.bot, dict(zip(names, arguments, strict=True)))]
    own = getattr(inspect.unwrap(game.bot.function), "__globals__", {})
    modules = [*filter(inspect.ismodule, own.values()), *game.experiment.modules.values()]
    known = {name: value for each in modules for name, value in vars(each).items()} | own
    allowed = min(max(_FEWEST_ALLOWED, _ROOM * longest), _MOST_ALLOWED)
    checked = choices_of(game.bot.name, choices, answers, known)
    for warning in (warnings := _on_novelty(game.bot.name, features)):
        _log.warning("%s", warning)
    known_labels = sorted({label for each in sketches.values() for label in _labels_in(each)})
    return Decision(features, checked, known_labels[:_MOST_LABELS], allowed, changed, warnings)
