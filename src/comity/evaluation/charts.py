"""Charts as SVG, which can stand in a page or in a file of their own."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from comity.evaluation.page import Html, tag

_WIDTH, _HEIGHT = 480, 300
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 464, 56, 254
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's
_INK, _GRID = "#1c2330", "#e3e7ee"


@dataclass(frozen=True)
class Line:
    """Points that are NaN are left out. `colour` numbers the palette; by default it is in turn."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    dashed: bool = False
    colour: int | None = None


@dataclass(frozen=True)
class _Axis:
    """Maps the values between its first and last tick onto the pixels from `start` to `end`."""

    ticks: list[float]
    start: float
    end: float
    log: bool = False

    def __call__(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        value = min(max(value, low), high)
        if self.log:
            low, high, value = map(math.log, (low, high, value))
        return round(self.start + (self.end - self.start) * (value - low) / (high - low), 1)


def line_chart(
    title: str,
    lines: Sequence[Line],
    *,
    x_label: str = "",
    y_label: str = "",
    x_range: tuple[float, float] | None = None,
    y_range: tuple[float, float] | None = None,
) -> Html:
    """Lines that share a name share an entry in the legend."""
    drawn = [
        [(a, b) for a, b in zip(line.x, line.y, strict=True) if math.isfinite(a + b)]
        for line in lines
    ]
    x = _Axis(_ticks(x_range or [a for points in drawn for a, _ in points]), _LEFT, _RIGHT)
    y = _Axis(_ticks(y_range or [b for points in drawn for _, b in points]), _BOTTOM, _TOP)
    marks = [_text(f"{tick:,.10g}", x(tick), _BOTTOM + 16) for tick in x.ticks]
    legend: dict[str, dict[str, object]] = {}
    for number, (line, points) in enumerate(zip(lines, drawn, strict=True)):
        colour = _colour(number if line.colour is None else line.colour)
        stroke = _stroke(colour, dashed=line.dashed)
        # A lone point's key is a dot: one dash of no length, with round ends.
        dot = {"stroke_dasharray": "0 99", "stroke_dashoffset": 90, "stroke_linecap": "round"}
        lone = len(points) == 1 and line.name not in legend
        legend[line.name] = _stroke(colour, width=10) | dot if lone else stroke
        path = " ".join(f"{x(a)},{y(b)}" for a, b in points)
        marks.append(tag("polyline", points=path, fill="none", **stroke))
        if len(points) <= (1 if line.dashed else 40):
            radius = 5 if len(points) == 1 else 2.5
            marks += [tag("circle", cx=x(a), cy=y(b), r=radius, fill=colour) for a, b in points]
    return _plot(title, [*_frame(y, x_label, y_label), *marks], legend)


def bar_chart(
    title: str,
    categories: Sequence[str],
    series: Mapping[str, Sequence[float]],
    *,
    x_label: str = "",
    y_label: str = "",
    log: bool = False,
) -> Html:
    """A group of bars for each category. A histogram gives the names of its bins as categories."""
    highest = max((v for values in series.values() for v in values if v > 0), default=1)
    powers = [0.5, *(10.0**power for power in range(1 + math.ceil(math.log10(max(highest, 2)))))]
    y = _Axis(powers if log else _ticks([0, highest]), _BOTTOM, _TOP, log)
    slot = (_RIGHT - _LEFT) / max(len(categories), 1)
    width = 0.84 * slot / max(len(series), 1)
    named_every = math.ceil((7 * max(map(len, categories), default=0) + 8) / slot)
    marks = [
        _text(category, _LEFT + (place + 0.5) * slot, _BOTTOM + 16)
        for place, category in enumerate(categories)
        if place % named_every == 0
    ]
    for number, (name, values) in enumerate(series.items()):
        marks += [
            tag(
                "rect",
                tag("title", f"{category}, {name}: {value:,.10g}"),
                x=round(_LEFT + (place + 0.08) * slot + number * width, 1),
                y=y(value),
                width=round(width, 1),
                height=round(_BOTTOM - y(value), 1),
                fill=_colour(number),
            )
            for place, (category, value) in enumerate(zip(categories, values, strict=True))
            if value > 0
        ]
    legend = {name: _stroke(_colour(number), width=9) for number, name in enumerate(series)}
    return _plot(title, [*_frame(y, x_label, y_label), *marks], legend)


def ranking_chart(
    title: str, ranking: Sequence[tuple[str, float]], *, name_chars: int = 14
) -> Html:
    """A named horizontal bar for each entry, from the top down."""
    x = _Axis(
        [0, max((value for _, value in ranking), default=0) or 1], 26 + 6 * name_chars, _RIGHT - 50
    )
    marks = []
    for place, (name, value) in enumerate(ranking):
        top = 34 + 17 * place
        shown = name if len(name) <= name_chars else f"{name[: name_chars - 1]}…"
        marks += [
            _text(shown, x.start - 6, top + 11, "end"),
            tag("rect", x=x.start, y=top, width=x(value) - x.start, height=13, fill=_colour(0)),
            _text(f"{value:,.10g}", x(value) + 5, top + 11, "start"),
        ]
    return _chart(title, marks, height=42 + 17 * len(ranking))


def _chart(title: str, marks: Iterable[Html], *, height: int) -> Html:
    return tag(
        "svg",
        tag("title", title),
        tag("rect", width=_WIDTH, height=height, fill="#fff"),
        _text(title, 8, 19, "start", font_size=14, font_weight=600),
        *marks,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {_WIDTH} {height}",
        width=_WIDTH,
        height=height,
        role="img",
        font_family="system-ui, sans-serif",
        font_size=11,
        fill=_INK,
    )


def _frame(y: _Axis, x_label: str, y_label: str) -> Iterator[Html]:
    for tick in y.ticks[y.log :]:
        yield tag("line", x1=_LEFT, x2=_RIGHT, y1=y(tick), y2=y(tick), stroke=_GRID)
        yield _text(f"{tick:,.10g}", _LEFT - 6, y(tick) + 4, "end")
    yield _text(x_label, (_LEFT + _RIGHT) / 2, _HEIGHT - 10)
    yield _text(y_label, -(_TOP + _BOTTOM) / 2, 13, transform="rotate(-90)")


def _plot(title: str, marks: Iterable[Html], legend: Mapping[str, Mapping[str, object]]) -> Html:
    """A chart with a legend of names and strokes, which wraps and pushes the marks down."""
    keys, left, down = [], 8, 0
    for name, stroke in legend.items():
        right = left + 26 + round(6.3 * len(name))
        if right > _WIDTH:
            left, right, down = 8, right - left + 8, down + 16
        keys += [
            tag("line", x1=left, x2=left + 18, y1=36 + down, y2=36 + down, **stroke),
            _text(name, left + 23, 40 + down, "start"),
        ]
        left = right + 10
    moved = tag("g", *marks, transform=f"translate(0 {down})")
    return _chart(title, [*keys, moved], height=_HEIGHT + down)


def _ticks(values: Sequence[float]) -> list[float]:
    """Up to eight round numbers, the first and last of which enclose `values`."""
    low, high = min(values, default=0), max(values, default=1)
    high = high if high > low else low + 1
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 6)
    if high > 1 and all(value == int(value) for value in values):
        step = max(step, 1)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [number * step for number in range(first, max(last, first + 1) + 1)]


def _text(text: str, x: float, y: float, anchor: str = "middle", **attributes: object) -> Html:
    return tag("text", text, x=round(x, 1), y=round(y, 1), text_anchor=anchor, **attributes)


def _stroke(colour: str, *, dashed: bool = False, width: float = 1.8) -> dict[str, object]:
    dashes = "5 3" if dashed else "none"
    return {"stroke": colour, "stroke_width": width, "stroke_dasharray": dashes}


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]
