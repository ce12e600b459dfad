"""Verdicts as lines of JSON, or as a table that marks the offending words."""

from comity import Model, Verdict
from comity.cli.display import inert

_SHOWN_CHARS = 300
_COLUMNS = "{:>5}  {:<11}  {:<15}  "
HEADER = _COLUMNS.format("score", "verdict", "kind") + "comment\n"


def json_lines(model: Model, texts: list[str]) -> str:
    from comity.files.json_text import to_json

    pairs = zip(texts, model.score_many(texts), strict=True)
    return "".join(to_json({"text": t, **v.to_dict()}, ascii_only=True) + "\n" for t, v in pairs)


def plain_lines(model: Model, texts: list[str]) -> str:
    """One whole comment a line, for a pipe or a file."""
    pairs = zip(texts, model.score_many(texts), strict=True)
    return "".join(f"{_summary(verdict)}{inert(text)}\n" for text, verdict in pairs)


def terminal_lines(model: Model, texts: list[str]) -> str:
    """Wrapped and in colour. A long comment is shown from near its first offending stretch."""
    from rich.console import Console
    from rich.text import Text

    console = Console(force_terminal=True)
    indent = HEADER.index("comment")
    # On a narrow terminal, the comment goes below its verdict.
    between = "\n" + " " * (indent if console.width >= 2 * indent else 2)
    rows = []
    for text, verdict in zip(texts, model.score_many(texts), strict=True):
        spans = verdict.spans if verdict.flagged else ()
        start = min(spans[0].start - _SHOWN_CHARS // 3, len(text) - _SHOWN_CHARS) if spans else 0
        start, end = max(start, 0), max(start, 0) + _SHOWN_CHARS
        comment = Text(inert(text[start:end]))
        for span in spans:
            comment.stylize("bold underline red", max(span.start - start, 0), span.end - start)
        comment = Text.assemble("…" * (start > 0), comment, "…" * (end < len(text)))
        wrapped = comment.wrap(console, max(console.width - len(between), 10), overflow="fold")
        style = "red" if verdict.flagged else "" if verdict.supported else "dim"
        lead = "" if len(between) > indent else between
        rows.append(Text.assemble((_summary(verdict), style), lead, Text(between).join(wrapped)))
    with console.capture() as captured:
        console.print(Text("\n").join(rows), soft_wrap=True)
    return captured.get()


def _summary(verdict: Verdict) -> str:
    if verdict.score is None:
        return _COLUMNS.format("-", "unsupported", "")
    if not verdict.flagged:
        return _COLUMNS.format(f"{verdict.score:.3f}", "ok", "")
    kinds = verdict.classes or {name: p for name, p in verdict.attributes.items() if p >= 0.5}
    kind = max(kinds, key=kinds.__getitem__, default="")
    return _COLUMNS.format(f"{verdict.score:.3f}", "flagged", inert(kind))
