"""A study's finished document, kept as data, so that its page needs none of its code."""

import json
from pathlib import Path

from playout.errors import InputError, PlayoutError
from playout.results.display import page
from playout.results.display.document import Command, Document, Grid, Heading, Picture

STUDY = "study.json"
_PARTS = {kind.__name__: kind for kind in (Heading, Grid, Command, Picture)}


def study_to_json(title: str, parts: Document | None) -> bytes:
    """`parts` is None until the study is finished."""
    tagged = [p if isinstance(p, str) else [type(p).__name__, *p] for p in parts or ()]
    listed = None if parts is None else tagged
    return json.dumps({"format_version": 1, "title": title, "document": listed}).encode()


def study_page(path: Path) -> str:
    try:
        data = json.loads((path / STUDY).read_bytes())
        if data["format_version"] > 1:
            raise InputError(f"{path} has a newer format than this Playout reads. Upgrade Playout.")
        if data["document"] is None:
            raise InputError(f"The study in {path} is not finished. Run `playout study` again.")
        parts = [p if isinstance(p, str) else _PARTS[p[0]](*p[1:]) for p in data["document"]]
        return page.whole(data["title"], parts)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError) as error:
        raise PlayoutError(f"{path / STUDY} is damaged. Run `playout study` again.") from error
