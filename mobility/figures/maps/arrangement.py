"""Positions for towers that have no coordinates. Towers that hand over to each other are drawn together.

Positions are complex numbers, in pixels of a picture with 0 at its centre.
"""

from dataclasses import dataclass

import numpy as np

HEIGHT = 420
LARGEST_RADIUS, SMALLEST_RADIUS = 19, 3.5
STEPS = 30
MOST_ZOOM, TITLE_ROOM = 1.8, 22
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True)
class Arrangement:
    position: np.ndarray  # of each tower
    radius: np.ndarray
    group_position: np.ndarray
    group_radius: np.ndarray
    group_handovers: np.ndarray

    def filling(self, half: complex) -> "Arrangement":
        """Centred and scaled to a plot of this half size. On an upright one, the route runs downwards."""
        turn = -1j if half.real < half.imag else 1
        centre, radius = self.group_position * turn, self.group_radius
        low = complex((centre.real - radius).min(), (centre.imag - radius).min())
        high = complex((centre.real + radius).max(), (centre.imag + radius).max())
        room, size = 2 * half - complex(8, 2 * TITLE_ROOM), high - low
        zoom = min(room.real / size.real, room.imag / size.imag, MOST_ZOOM)
        position, centre = (zoom * (each - (low + high) / 2) for each in (self.position * turn, centre))
        return Arrangement(position, zoom * self.radius, centre, zoom * radius, self.group_handovers)


def radii(hours: np.ndarray) -> np.ndarray:
    return np.maximum(LARGEST_RADIUS * np.sqrt(hours / max(hours.max(), 1e-9)), SMALLEST_RADIUS)


def arrange(
    hours: np.ndarray, group: np.ndarray, handovers: np.ndarray, route: np.ndarray, width: float
) -> Arrangement:
    """Pack each group of towers into a disc, and place the discs by the handovers between them.

    Towers come longest time first. The groups in `route` (home, the commute, work) go from left to right.
    """
    radius = radii(hours)
    belongs = group[:, None] == np.arange(group.max() + 1)
    area_inside = ((radius**2)[:, None] * belongs).cumsum(axis=0)[np.arange(len(group)), group] - radius**2
    turn = belongs.cumsum(axis=0)[np.arange(len(group)), group]
    offset = 1.3 * np.sqrt(area_inside) * np.exp(1j * GOLDEN_ANGLE * turn)
    for _ in range(STEPS):
        offset = 0.97 * offset + _push_apart(offset, radius + 1.5, group[:, None] == group)
    offset -= ((offset * radius) @ belongs / (radius @ belongs))[group]
    group_radius = ((np.abs(offset) + radius)[:, None] * belongs).max(axis=0) + 6

    between = belongs.T @ handovers.astype(float) @ belongs
    centre = _place_groups(between, group_radius, route, width)
    return Arrangement(centre[group] + offset, radius, centre, group_radius, between)


def _place_groups(handovers: np.ndarray, radius: np.ndarray, route: np.ndarray, width: float) -> np.ndarray:
    number, pinned = np.arange(len(radius)), _along_arc(radius[route], 0.55 * width)
    wanted = _path_lengths(handovers, radius)
    weight = (1 - np.eye(len(radius))) / (wanted**2 + 1)
    across, up = np.maximum(width / 2 - radius - 25, 1), np.maximum(HEIGHT / 2 - radius - 16, 1)

    def inside(position: np.ndarray) -> np.ndarray:
        reach = ((position.real / across) ** 4 + (position.imag / up) ** 4) ** 0.25  # a rounded rectangle
        position = position / np.maximum(reach, 1)
        position[route] = pinned
        return position

    # Stress majorisation: distances in the picture follow distances along handovers.
    position = inside(30 * np.sqrt(number + 1) * np.exp(1j * GOLDEN_ANGLE * number))
    for _ in range(STEPS):
        apart = position[:, None] - position
        apart /= np.abs(apart) + 1e-9
        target = position + wanted * (0.85 * width / HEIGHT * apart.real + 1j * apart.imag)
        position = inside((weight * target).sum(axis=1) / (weight.sum(axis=1) + 1e-12))

    # A row of unseen discs above each end of the route keeps room for its title.
    titles = (
        (pinned + 1j * (radius[route] + 10))[[0, -1] if len(route) else [], None] + np.arange(-50, 51, 25)
    ).ravel()
    clearance = np.append(radius + np.maximum(radius - 12, 0) / 2 + 4, np.full(len(titles), 14))
    for _ in range(STEPS):
        position = inside(
            position + _push_apart(np.append(position, titles), clearance, True)[: len(position)]
        )
    return position


def _along_arc(radius: np.ndarray, span: float) -> np.ndarray:
    if len(radius) < 2:
        return np.zeros(len(radius), complex)
    gap = (span - (radius[:-1] + radius[1:]).sum()) / (len(radius) - 1)
    across = np.append(0, (radius[:-1] + radius[1:] + max(gap, 0)).cumsum())
    along = across / across[-1]
    return across - across[-1] / 2 + 1j * (150 * along * (1 - along) - 15)


def _path_lengths(handovers: np.ndarray, radius: np.ndarray) -> np.ndarray:
    link = radius[:, None] + radius + 25 + 70 / np.sqrt(np.maximum(handovers, 1))
    length = np.where(handovers > 0, link, HEIGHT * 0.7)
    np.fill_diagonal(length, 0)
    for via in range(len(length)):
        length = np.minimum(length, length[:, via, None] + length[via])
    return length


def _push_apart(position: np.ndarray, radius: np.ndarray, can_collide: np.ndarray | bool) -> np.ndarray:
    apart = position[:, None] - position
    gap = np.abs(apart)
    overlap = np.maximum(radius[:, None] + radius - gap, 0) * can_collide
    # Of two discs, the smaller gives way.
    return (apart / (gap + 1e-9) * overlap * radius / (radius[:, None] + radius)).sum(axis=1)
