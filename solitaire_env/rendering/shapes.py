"""Outlines of the suits and other emblems, in a unit square. They need no font, so they look the same everywhere."""

import math

Point = tuple[float, float]
Polygon = list[Point]

_STEPS = 12  # straight pieces for each curve


def _curves(*points: Point) -> Polygon:
    """Cubic Bézier curves, end to end: a start, and then two control points and an end for each."""
    outline = [points[0]]
    for start in range(0, len(points) - 1, 3):
        xs, ys = zip(*points[start : start + 4], strict=True)
        for t in (step / _STEPS for step in range(1, _STEPS + 1)):
            weights = ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3)
            x, y = (sum(weight * value for weight, value in zip(weights, axis, strict=True)) for axis in (xs, ys))
            outline.append((x, y))
    return outline


def _symmetric(right_half: Polygon) -> Polygon:
    return right_half + [(1 - x, y) for x, y in reversed(right_half)]


def _disc(x: float, y: float, radius: float) -> Polygon:
    angles = (math.tau * step / (3 * _STEPS) for step in range(3 * _STEPS))
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


_HEART = _curves((0.5, 0.25), (0.6, -0.07), (0.97, -0.02), (0.97, 0.3), (0.97, 0.55), (0.64, 0.72), (0.5, 1))
_SPADE = _curves((0.5, 0), (0.63, 0.22), (0.95, 0.37), (0.95, 0.6), (0.95, 0.86), (0.6, 0.89), (0.5, 0.64))
_DIAMOND = _curves((0.5, 0), (0.61, 0.19), (0.74, 0.36), (0.9, 0.5), (0.74, 0.64), (0.61, 0.81), (0.5, 1))
_STEM = _symmetric(_curves((0.53, 0.45), (0.53, 0.75), (0.55, 0.9), (0.69, 1)))
_SHIELD = _curves((0.5, 0.04), (0.62, 0.14), (0.74, 0.17), (0.88, 0.17), (0.9, 0.6), (0.76, 0.84), (0.5, 0.98))
_BAND = [(0.14, 0.86), (0.86, 0.86), (0.86, 0.96), (0.14, 0.96)]
_ARROW = _symmetric([(0.5, 0), (0.95, 0.52), (0.67, 0.52), (0.67, 1)])

SHAPES: dict[str, list[Polygon]] = {
    "C": [_disc(0.5, 0.24, 0.23), _disc(0.25, 0.58, 0.23), _disc(0.75, 0.58, 0.23), _disc(0.5, 0.5, 0.13), _STEM],
    "D": [_symmetric(_DIAMOND)],
    "H": [_symmetric(_HEART)],
    "S": [_symmetric(_SPADE), _STEM],
    "K": [
        _symmetric([(0.5, 0.22), (0.69, 0.56), (1, 0.3), (0.86, 0.8)]),
        _symmetric([(0.54, 0), (0.54, 0.07), (0.62, 0.07), (0.62, 0.15), (0.54, 0.15), (0.54, 0.35)]),
        _BAND,
    ],
    "Q": [
        _symmetric([(0.5, 0.2), (0.6, 0.58), (0.74, 0.28), (0.76, 0.62), (0.94, 0.42), (0.84, 0.8)]),
        *(_disc(0.5 + side * x, y, 0.06) for x, y in ((0, 0.17), (0.24, 0.25), (0.44, 0.39)) for side in (-1, 1)),
        _BAND,
    ],
    "J": [_symmetric(_SHIELD)],
    "up": [_ARROW],
    "down": [[(x, 1 - y) for x, y in _ARROW]],
}
