"""The names of a run folder's files."""

import re

MANIFEST, LEDGER, JOURNAL = "manifest.json", "ledger.json", "journal"
CELLS, SUMMARY, TRIALS = "cells.parquet", "summary.parquet", "trials.parquet"
TABLES, TEMPORARY = "tables", "tmp"
FRESH = "fresh"  # in a search: the run that measures its winner again
# Of a learned bot: its table, its code, and what its rounds have shown until it is finished.
POLICY, BOT, EVIDENCE = "policy.parquet", "learned.py", "evidence.npz"
PART_NAME = re.compile(r"part-(\d{6,})\.parquet")


def part_name(number: int) -> str:
    return f"part-{number:06}.parquet"
