"""What all maps are drawn with. Positions are complex numbers: x is the real part."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mobility.figures import wording
from mobility.figures.maps.points import MapPoints
from mobility.figures.person import Person
from mobility.figures.routine import STATES
from mobility.figures.theme import COLOURS, DOT_LEGEND, Figure, figure, label

HEIGHT, WIDTH, NARROW = 460, 740, 560  # a map is laid out for these, in pixels, and then scaled to fit
MOST_TITLES, LONGEST_TITLE = 7, 28
TITLE_HEIGHT, LETTER_WIDTH = 17, 7  # in pixels
LEGEND = {state: name for state, name in STATES.items() if state != "unobserved"} | {"outlier": "Outlier"}

Mark = dict[str, Any]


class Map(NamedTuple):
    figure: Figure
    caption: str


def framed(traces: list[Mark], caption: str, **layout: Any) -> Map:
    return Map(figure(traces, height=HEIGHT, **DOT_LEGEND, **layout), caption)


def markers(
    points: MapPoints, shown: np.ndarray, radius: np.ndarray, **coordinates: np.ndarray
) -> list[Mark]:
    traces = []
    for rank, (shade, name) in enumerate(LEGEND.items()):
        if (chosen := points.shade[shown] == shade).any():
            marker = {
                "color": COLOURS[shade],
                "size": (2 * radius[chosen]).round(1).tolist(),
                "opacity": 0.92,
            }
            if "x" in coordinates:  # a street map would fetch these from elsewhere
                marker |= {
                    "line": {"color": "white", "width": 1},
                    "symbol": "x" if shade == "outlier" else "circle",
                }
            traces.append(
                {key: values[chosen].round(5).tolist() for key, values in coordinates.items()}
                | {"mode": "markers", "name": name, "marker": marker, "legendrank": rank, "hoverinfo": "text"}
                | {"hovertext": [points.hover(index) for index in shown[chosen]]}
            )
    return traces[::-1]  # so that home and work lie on top


def commute_line(path: np.ndarray, name: str) -> Mark:
    return {
        "x": path.real.tolist(),
        "y": path.imag.tolist(),
        "name": name,
        "mode": "lines",
        "line": {"color": COLOURS["ink"], "width": 1.6, "dash": "2px,4px", "shape": "spline"},
        "hoverinfo": "skip",
    }


def titles(person: Person, spots: Mapping[int, tuple[complex, float]], pixel: float) -> list[Mark]:
    """Name the homes, the work places and the longest others, above or below each, wherever there is room.

    `spots` has each place's centre and radius, and `pixel` is a pixel's length, all in the map's units.
    """
    labelled = [place["place_id"] for place in person.labelled if place["place_id"] in spots]
    others = [place for place, shade in person.shades.items() if shade == "other" and place in spots]
    taken = [(spots[place][0], spots[place][1] * (0.8 + 0.8j)) for place in labelled]
    notes = []
    for place in labelled + others[: max(MOST_TITLES - len(labelled), 0)]:
        (centre, radius), title = spots[place], wording.shorten(person.titles[place], LONGEST_TITLE)
        half = complex(len(title) * LETTER_WIDTH, TITLE_HEIGHT) * pixel / 2
        sides = [centre + side * (radius + half.imag + pixel) for side in (1j, -1j)]
        free = [
            side for side in sides if not any(_overlap(side - middle, half + size) for middle, size in taken)
        ]
        if not free and place not in labelled:
            continue
        middle = (free or sides)[0]
        taken.append((middle, half))
        if place in labelled:
            colour = COLOURS[person.shades[place].removeprefix("second ")]
            note = text(f"<b>{label(title)}</b>", centre, colour, size=13)
        else:
            note = text(label(title), centre, COLOURS["muted"], size=11)
        notes.append(note | {"yshift": (middle - centre).imag / pixel})
    return notes


def text(words: str, at: complex, colour: str, *, size: int = 12) -> Mark:
    font = {"color": colour, "size": size, "shadow": ", ".join(["0 0 3px white"] * 4)}
    return {"text": words, "x": at.real, "y": at.imag, "showarrow": False, "font": font}


def not_drawn(points: MapPoints, left_out: np.ndarray, why: str) -> str:
    """A sentence on the locations that the mask `left_out` marks, if it marks any."""
    if not left_out.any():
        return ""
    share = wording.percent(points.hours[left_out].sum() / (points.hours.sum() or 1))
    return f" Not drawn: {wording.count(left_out.sum(), points.noun)} {why}, with {share} of the time."


def _overlap(apart: complex, reach: complex) -> bool:
    return abs(apart.real) < reach.real and abs(apart.imag) < reach.imag
