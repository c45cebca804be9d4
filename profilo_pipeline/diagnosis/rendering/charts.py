"""The HTML report's two charts, as inline SVG."""

import math
from collections.abc import Sequence
from html import escape

from profilo_pipeline.diagnosis.rendering.wording import roofline_note
from profilo_pipeline.diagnosis.report import Roofline, TimePart
from profilo_pipeline.diagnosis.units import duration

WIDTH, HEIGHT = 800, 380
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 780, 15, 335
_ROW = 26


def time_bars(parts: Sequence[TimePart]) -> str:
    total = sum(part.time_ns for part in parts) or 1
    shapes = []
    for at, part in enumerate(parts):
        y, length = at * _ROW, 480 * part.time_ns / total
        shapes += [
            f'<text x="170" y="{y + 15}" text-anchor="end">{escape(part.name)}</text>',
            f'<rect class="{"work" if part.name == "compute" else "idle"}" x="180" y="{y + 2}" '
            f'width="{length:.1f}" height="18"/>',
            f'<text x="{186 + length:.1f}" y="{y + 15}">{part.time_ns / total:.0%}, {duration(part.time_ns)}</text>',
        ]
    return (
        f'<svg role="img" aria-label="Time by activity" viewBox="0 0 {WIDTH} {len(parts) * _ROW}">'
        f"{''.join(shapes)}</svg>"
    )


def roofline(chart: Roofline) -> str:
    """Both axes are logarithmic, and reach to whole powers of ten."""
    points, roofs = chart.points, chart.tflops if chart.gbs else {}
    slope = (chart.gbs or 1) / 1000
    x_range = _decades(
        [point.flops_per_byte for point in points] + [top / slope * k for top in roofs.values() for k in (0.3, 3)]
    )
    y_range = _decades([point.tflops for point in points] + [top * 1.3 for top in roofs.values()])

    def x(value: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (math.log10(value) - x_range[0]) / (len(x_range) - 1), 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (math.log10(value) - y_range[0]) / (len(y_range) - 1), 1)

    shapes = [
        f'<text x="{WIDTH / 2}" y="{HEIGHT - 8}" text-anchor="middle">FLOP a byte</text>',
        f'<text transform="translate(14 {HEIGHT / 2}) rotate(-90)" text-anchor="middle">TFLOP/s</text>',
    ]
    for tick in (10.0**power for power in x_range):
        shapes.append(
            f'<path class="grid" d="M{x(tick)} {_TOP}V{_BOTTOM}"/><text x="{x(tick)}" '
            f'y="{_BOTTOM + 16}" text-anchor="middle">{tick:g}</text>'
        )
    for tick in (10.0**power for power in y_range):
        shapes.append(
            f'<path class="grid" d="M{_LEFT} {y(tick)}H{_RIGHT}"/><text x="{_LEFT - 6}" '
            f'y="{y(tick) + 4}" text-anchor="end">{tick:g}</text>'
        )
    for dtype, top in roofs.items():
        start = max(10.0 ** x_range[0], 10.0 ** y_range[0] / slope)
        shapes.append(f'<path class="roof" d="M{x(start)} {y(start * slope)}L{x(top / slope)} {y(top)}H{_RIGHT}"/>')
        shapes.append(f'<text x="{_RIGHT - 4}" y="{y(top) - 6}" text-anchor="end">{dtype}: {top:,.0f} TFLOP/s</text>')
    legend = []
    for number, point in enumerate(points, 1):
        at, radius = (x(point.flops_per_byte), y(point.tflops)), 4 + 14 * math.sqrt(point.share)
        shapes.append(
            f'<circle class="work" cx="{at[0]}" cy="{at[1]}" r="{radius:.1f}"><title>'
            f"{escape(point.name)}</title></circle>"
        )
        shapes.append(f'<text x="{at[0] + radius + 3:.1f}" y="{at[1] + 4:.1f}">{number}</text>')
        legend.append(f"<li>{escape(point.name)}: {point.tflops:.3g} TFLOP/s, {point.share:.0%} of the time</li>")
    svg = f'<svg role="img" aria-label="Roofline" viewBox="0 0 {WIDTH} {HEIGHT}">{"".join(shapes)}</svg>'
    return f"{svg}<p>{roofline_note(chart)}</p><ol>{''.join(legend)}</ol>"


def _decades(values: list[float]) -> range:
    lowest = math.floor(math.log10(min(values)))
    return range(lowest, max(lowest + 1, math.ceil(math.log10(max(values)))) + 1)
