"""Reports as one HTML file that needs nothing else. Every plain string is escaped."""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from comity.atomic import replacing
from comity.errors import InputError

# Control codes, overrides of writing direction, and what XML can't hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_EXCERPT_CHARS = 200
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 64rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #d9dee6 }
.table { max-width: 100%; overflow-x: auto }
table { border-collapse: collapse; margin: .8rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #d9dee6; text-align: left }
.number { text-align: right }
td.number { white-space: nowrap }
.row { display: flex; flex-wrap: wrap; gap: 1rem 2rem; align-items: flex-start }
svg { max-width: 100%; height: auto; margin-top: .8rem }
@media (max-width: 30rem) { table { font-size: 13px } th, td { padding: .25rem .35rem } }
"""


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


class Html(str):
    """Markup made by this module or by `charts`, which goes into a page as it is."""


def escape(value: object) -> Html:
    if isinstance(value, Html):
        return value
    return Html(html.escape(_UNPRINTABLE.sub("\ufffd", str(value))))


def tag(name: str, /, *children: object, **attributes: object) -> Html:
    """An element. In the names of attributes, `class_` is `class` and `font_size` `font-size`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    return Html(f"<{name}{written}>{''.join(map(escape, children))}</{name}>")


def heading(text: str) -> Html:
    return tag("h2", text)


def paragraph(text: str) -> Html:
    return tag("p", text)


def side_by_side(*parts: Html) -> Html:
    """Charts or tables in a row that wraps."""
    return tag("div", *parts, class_="row")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Html:
    """Fractions get three decimals, and None or NaN is a dash."""
    rows = list(rows)
    kinds = [
        "text" if any(isinstance(row[column], str) for row in rows) else "number"
        for column in range(len(header))
    ]

    def line(cell_tag: str, cells: Sequence[Any]) -> Html:
        pairs = zip(cells, kinds, strict=True)
        return tag("tr", *(tag(cell_tag, shown(cell), class_=kind) for cell, kind in pairs))

    body = tag("tbody", *(line("td", row) for row in rows))
    return tag("div", tag("table", tag("thead", line("th", header)), body), class_="table")


def section(content: Table, note: str = "", *charts: Html) -> Html:
    """A table under its title and a `note` on how to read it, with any `charts` after it."""
    parts = side_by_side(table(content.header, content.rows), *charts)
    return tag("section", heading(content.title), paragraph(note) if note else "", parts)


def page(title: str, parts: Iterable[Html]) -> str:
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            tag("title", title),
            f"<style>{_STYLE}</style>\n</head>\n<body>",
            tag("h1", title),
            *map(escape, parts),
            "</body>\n</html>\n",
        ]
    )


def check_report(report: Path | None, inputs: Sequence[Path], out: Path | None) -> None:
    """Refuse a place for the report that holds, or will hold, something else."""
    if report is None:
        return
    if report.suffix.lower() not in (".html", ".htm") or report.is_dir():
        raise InputError(f"{report}: a report is a file whose name ends in .html.")
    if any(report.resolve() == path.resolve() for path in inputs):
        raise InputError(f"{report}: this is also the input. Give the report another name.")
    if out and report.resolve().is_relative_to(out.resolve()):
        raise InputError(
            f"{report}: a model folder holds only the model. Put the report elsewhere."
        )


def write_page(path: Path, title: str, parts: Iterable[Html]) -> None:
    with replacing(path) as new:
        new.write_text(page(title, parts), "utf-8")


def shown(value: Any) -> str:
    """A cell of a page's or a terminal's table: three decimals, and a dash for None or NaN."""
    if value is None or value != value:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    if type(value) is int:
        return f"{value:,}"
    return value if isinstance(value, str) else str(value)


def excerpt(comment: str) -> str:
    return comment[:_EXCERPT_CHARS] + "…" * (len(comment) > _EXCERPT_CHARS)
