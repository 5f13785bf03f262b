"""Draws the main race as SVG: how many times better klog is than the better Kafka, against each goal."""

import math
from html import escape

from race import figures, report
from toolbox import Failure

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 860, 380, 60, 64, 22
_TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_MET, _MISSED, _INK, _GRID = "#2a78b8", "#d9772b", "#222", "#ddd"


def _x(times: float) -> float:
    low, high = _TICKS[0], _TICKS[-1]
    return round(_LEFT + (_WIDTH - _LEFT - _RIGHT) * math.log(min(max(times, low), high) / low, high / low), 1)


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{_INK}">{escape(words)}</text>'


def _box(left: float, right: float, top: float, height: float, colour: str) -> str:
    left, right = sorted((left, right))
    return f'<rect x="{left:g}" y="{top:g}" width="{right - left:.1f}" height="{height:g}" fill="{colour}"/>'


def svg(samples: report.Samples) -> str:
    table = figures.TABLES[0]
    bars = []
    for figure in table.figures:
        if figure.label and (row := report.judge(samples, figure, table.rivals)) and row.ratio:
            times, goal = (1 / row.ratio, 1 / figure.at_most) if figure.at_most else (row.ratio, figure.at_least or 1)
            bars.append((figure.label, times, float(goal), _MET if row.holds else _MISSED))
    if not bars:
        raise Failure("there is no chart without samples of both klog and a Kafka")
    bottom = _TOP + _ROW * len(bars)

    parts = [
        _box(0, _WIDTH, 0, bottom + 32, "#fff"),
        _text(12, 22, "How many times better klog is than the better of Kafka's two configurations (log scale)"),
        _text(12, 42, "A black mark is the goal. Blue meets it, and orange misses it."),
    ]
    for tick in _TICKS:
        parts.append(_box(_x(tick) - 0.5, _x(tick) + 0.5, _TOP - 4, bottom - _TOP + 4, _GRID))
        parts.append(_text(_x(tick), bottom + 18, f"{tick:g}", "middle"))
    for place, (label, times, goal, colour) in enumerate(bars):
        top = _TOP + _ROW * place
        parts.append(_text(_LEFT - 8, top + 12, label, "end"))
        parts.append(_box(_x(1), _x(times), top + 1, 14, colour))
        parts.append(_box(_x(goal) - 1, _x(goal) + 1, top - 1, 18, _INK))
        parts.append(_text(_x(max(times, goal)) + 6, top + 12, report.number(times)))
    style = 'font-family="sans-serif" font-size="12"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {bottom + 32}" {style}>'
    return "\n".join([head, *parts, "</svg>\n"])
