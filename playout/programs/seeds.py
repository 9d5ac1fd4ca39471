"""Decide which of the seeds in a trial give Python's own numbers, and which name its streams.

A seed keeps its numbers, unless all trials would then be alike.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from playout.contract.experiment import Cell
from playout.errors import InputError
from playout.programs.interpreter.program import Seeding
from playout.programs.interpreter.sites import Site
from playout.support import units
from playout.support.blame import short_path

_FEW = 2**16  # a seed that is drawn from fewer values picks one of some fixed worlds


class Unrelated(Exception):
    """Only the user knows which of these seeds fix the world."""

    def __init__(self, sites: list[Site]) -> None:
        self.sites = sites


class SeedChoice(NamedTuple):
    vary_seeds: str
    notice: str = ""  # if a trial has any seed


def places(sites: Iterable[Site]) -> str:
    """The sites as text, such as "game.py, lines 4, 7"."""
    lines: dict[str, dict[str, None]] = {}
    for site in sorted(sites):
        lines.setdefault(short_path(site.filename), {})[str(site.line)] = None
    return "; ".join(
        f"{file}, line{'s' * (len(each) > 1)} {units.some(each)}" for file, each in lines.items()
    )


def _by_site(seeds: Iterable[tuple[Site, Hashable]]) -> dict[Site, frozenset[Hashable]]:
    listed = list(seeds)
    return {s: frozenset(v for site, v in listed if site == s) for s in {s for s, _ in listed}}


def _is_small(seed: Hashable) -> bool:
    return isinstance(seed, str) or (isinstance(seed, int) and abs(seed) < _FEW)


def _fresh(seeding: Seeding) -> set[Site]:
    """Where the seed is new each time, as one from the clock is. It fixes nothing."""
    first, *others = map(_by_site, seeding.trials)
    again = _by_site(seeding.again)
    fresh = {site for site in first.keys() & again.keys() if first[site] != again[site]}
    for other in others:
        for site in first.keys() & other.keys():
            if not all(map(_is_small, first[site] ^ other[site])):
                fresh.add(site)
    return fresh


def _swept(seen: list[dict[Site, frozenset[Hashable]]], cells: Sequence[Cell]) -> set[Site]:
    """Where the seed follows a parameter that differs between the cells."""
    found = set()
    for name in cells[0].values if seen else ():
        for site in set(seen[0]).intersection(*seen):
            follows = (
                len({repr(cell[name]) for cell in cells}) > 1 and len({s[site] for s in seen}) > 1
            )
            is_it = all(cell[name] in s[site] for cell, s in zip(cells, seen, strict=True))
            if follows and (is_it or "seed" in name.lower()):
                found.add(site)
    return found


def _lines(sites: Iterable[Site]) -> str:
    return ",".join(map(str, sorted({site.line for site in sites}))) or "none"


def _is_reordered(seedings: Sequence[Seeding]) -> bool:
    """Whether some seed comes at another place in the order of one cell than of another."""
    orders = [list(dict.fromkeys(seed for _, seed in each.trials[0])) for each in seedings]
    numbered = {pair for order in orders for pair in enumerate(order)}
    return len(numbered) > len({seed for _, seed in numbered})


def _notice(vary_seeds: str, sites: set[Site]) -> str:
    is_every = vary_seeds in ("one", "all")
    varied = {s for s in sites if is_every or str(s.line) in vary_seeds.split(",")}
    parts = [f"Python's own numbers, the same in every trial, at {places(sites - varied)}"] * (
        varied != sites
    )
    parts += [f"new numbers in each trial at {places(varied)}"] * bool(varied)
    return f"Seeds give {', and '.join(parts)}. --vary-seeds changes that." if sites else ""


def decide(seedings: Sequence[Seeding], cells: Sequence[Cell], given: str | None) -> SeedChoice:
    """`seedings` tell of the first trials of these cells. Raises `Unrelated`."""
    seen = [_by_site(pair for trial in each.trials for pair in trial) for each in seedings]
    sites = {site for each in seen for site in each}
    if given:
        if strays := set(given.split(",")) - {"one", "all", "none", *(str(s.line) for s in sites)}:
            there = f"Seeds are given at {places(sites)}" if sites else "Its trials give none"
            raise InputError(f"--vary-seeds names line {min(strays)}, which has no seed. {there}.")
        return SeedChoice(given, _notice(given, sites))

    fresh = {site for each in seedings for site in _fresh(each)}
    fixed, swept = sites - fresh, _swept(seen, cells) - fresh
    if sites and not fixed:
        vary_seeds = "one"
    elif fresh or any(each.is_unseeded for each in seedings):
        vary_seeds = _lines(fresh)
    else:
        series = {site for each in seen for site in each if len(each[site]) > 1}
        stated = [s for s in fixed - swept - series if s.is_stated]
        roots = {seed for each in seen for site in stated for seed in each.get(site, ())}
        if len(roots) > 1 and len({site.line for site in stated}) > 1:
            raise Unrelated(sorted(stated))
        vary_seeds = _lines(fixed - swept) if swept else "all" if _is_reordered(seedings) else "one"
    return SeedChoice(vary_seeds, _notice(vary_seeds, sites))
