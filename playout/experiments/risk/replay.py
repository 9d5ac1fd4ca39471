"""One battle in plain Python, comparing the dice that the kernel's draws stand for."""

from typing import Any

from playout.contract.experiment import Cell, Replay
from playout.experiments.risk.rules import chain_of, throw
from playout.streams.rng import Rng


def _faces(dice: list[int]) -> str:
    return " ".join(map(str, dice))


def tell(cell: Cell, seed: int, trial: int, one_round: bool) -> Replay:
    stream, chain = Rng(seed, trial), chain_of(cell)
    army, stop_at = cell["attackers"], cell.values.get("stop_at", 0)
    lines: list[str] = []
    events: list[dict[str, Any]] = []
    taken = fallen = killed = 0
    for guard, rules in chain:
        lines.append(f"Territory {taken + 1}: {army} attack {guard}.")
        while army > stop_at and guard > 0 and not (one_round and events):
            dice = min(army, rules.attacker_dice), min(guard, rules.defender_dice)
            attack, rolled = throw(rules, *dice, stream._bits())
            defence = rules.boosted(rolled).tolist()
            pairs = zip(attack, defence, strict=False)
            hits = sum(a > d or (a == d and rules.ties == "attacker") for a, d in pairs)
            losses = min(dice) - hits
            army, guard, fallen, killed = (
                army - losses,
                guard - hits,
                fallen + losses,
                killed + hits,
            )
            events.append(
                {"round": len(events) + 1, "territory": taken + 1}
                | {"attack": _faces(attack), "defence": _faces(defence)}
                | {"attackers": army, "defenders": guard}
            )
            bonus = "" if defence == rolled else f" (rolled {_faces(rolled)})"
            lines.append(
                f"  Round {len(events)}: {_faces(attack)} against {_faces(defence)}{bonus}. "
                f"Attacker loses {losses}, defender {hits}, leaving {army} against {guard}."
            )
        if guard > 0:
            lines.append(
                "The attacker breaks off." if 0 < army <= stop_at else "The territory holds."
            )
            break
        taken, army = taken + 1, army - 1
        lines.append("Conquered." + (" One army stays to hold it." if taken < len(chain) else ""))
    row = {"conquered": taken == len(chain), "territories": taken, "rounds": len(events)}
    row |= {"attacker_losses": fallen, "defender_losses": killed}
    return Replay(row, lines, events, ("attackers", "defenders"))
