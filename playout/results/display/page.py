"""Documents as HTML. All text is escaped, and a page loads nothing from anywhere."""

import base64
import html
from importlib import resources
from typing import Any

from playout.errors import printable, worded
from playout.results.display.document import Command, Document, Grid, Heading, Picture
from playout.support.jupyter import notices_in_cell

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
# These styles stand in the tags, since a notebook has no style sheet of ours.
_LABEL, _NUMBER = ' style="text-align:left"', ' style="white-space:nowrap"'


def _text(text: str) -> str:
    return html.escape(printable(text))


def _table(grid: Grid) -> str:
    def row(texts: Any, tag: str) -> str:
        fields = []
        for column, text in enumerate(texts):
            style = _LABEL if column < grid.labels else _NUMBER if tag == "td" else ""
            fields.append(f"<{tag}{style}>{_text(text.strip())}</{tag}>")
        return f"<tr>{''.join(fields)}</tr>"

    title = f'<p class="title">{_text(grid.title)}</p>' if grid.title else ""
    body = "\n".join(row(texts, "td") for texts in grid.rows)
    head = f"<thead>{row(grid.header, 'th')}</thead>"
    return (
        f'{title}<div class="table" tabindex="0"><table>{head}<tbody>\n{body}</tbody></table></div>'
    )


def _part(item: Any) -> str:
    if isinstance(item, Grid):
        return _table(item)
    if isinstance(item, Heading):
        return f"<h{item.level:d}>{_text(item.text)}</h{item.level:d}>"
    if isinstance(item, Command):
        return f"<pre>{_text(worded(item.text))}</pre>"
    if isinstance(item, Picture):
        data = base64.b64encode(item.svg.encode()).decode()
        return f'<img alt="{_text(item.description)}" src="data:image/svg+xml;base64,{data}">'
    return f"<p>{'<br>'.join(map(_text, worded(item).splitlines()))}</p>"


def fragment(document: Document) -> str:
    return "\n".join(map(_part, document))


def for_notebook(document: Document) -> str:
    """Give a document's HTML, without the warnings that the running cell has logged already."""
    shown = notices_in_cell()
    parts = [part for part in document if not (isinstance(part, str) and part in shown)]
    # The classes keep a notebook from reading a user's dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{fragment(parts)}\n</div>'


def whole(title: str, document: Document) -> str:
    style = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{_text(title)}</title>
<style>
{style}</style>
</head>
<body>
<main>
{fragment([Heading(title, 1), *document])}
</main>
</body>
</html>
"""
