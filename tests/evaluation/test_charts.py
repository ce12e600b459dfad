from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from comity.evaluation.charts import Line, bar_chart, line_chart, ranking_chart
from comity.evaluation.page import page, table

SVG = "{http://www.w3.org/2000/svg}"
MARKUP = '"><script>alert(1)</script>\x00\ud800'


def test_a_users_text_stays_text():
    parts = [
        table([MARKUP], [[MARKUP]]),
        line_chart(MARKUP, [Line(MARKUP, [1], [1])], x_label=MARKUP),
        bar_chart(MARKUP, [MARKUP], {MARKUP: [1]}),
        ranking_chart(MARKUP, [(MARKUP, 1)]),
    ]
    for part in parts:
        assert "<script>alert(1)</script>" in "".join(ElementTree.fromstring(part).itertext())
    assert b"<script" not in page(MARKUP, [*parts, MARKUP]).encode()


def test_cells_are_formatted():
    cells = ElementTree.fromstring(table(list("abcd"), [[12000, 0.12345, None, float("nan")]]))
    assert [cell.text for cell in cells.iter("td")] == ["12,000", "0.123", "-", "-"]


def test_bars_are_as_high_as_their_values():
    def heights(values, **options):
        chart = ElementTree.fromstring(bar_chart("", list("abc"), {"n": values}, **options))
        return [float(bar.get("height")) for bar in list(chart.iter(f"{SVG}rect"))[1:]]

    one, two, four = heights([1, 2, 4])
    assert (two, four) == pytest.approx((2 * one, 4 * one), abs=0.3)
    one, ten, hundred = heights([1, 10, 100], log=True)
    assert one > 0 and hundred - ten == pytest.approx(ten - one, abs=0.3)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e6, 1e6, width=32) | st.just(float("nan")), max_size=6))
def test_any_points_lie_within_the_chart(values):
    chart = ElementTree.fromstring(line_chart("", [Line("a", range(len(values)), values)]))
    points = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in chart.iter(f"{SVG}circle")]
    assert len(points) == sum(value == value for value in values)
    assert all(0 < x < 480 and 0 < y < 300 for x, y in points)


def test_a_long_legend_wraps():
    names = [f"target{number} train" for number in range(8)]
    chart = ElementTree.fromstring(line_chart("", [Line(name, [1, 2], [1, 2]) for name in names]))
    keys = [text for text in chart.iter(f"{SVG}text") if text.text in names]
    assert len({(key.get("x"), key.get("y")) for key in keys}) == 8
    assert all(float(key.get("x")) + 6 * len(key.text) < 480 for key in keys)
