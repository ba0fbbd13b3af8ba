"""Lays out the entity diagram in layers, each table below those that it refers to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from fast_sugiyama import from_edges

from eitherway.apps.modgen._module import Entity, Module

WIDTH, HEIGHT = 150, 34
_ACROSS, _DOWN, _MARGIN, _PAGE_WIDTH = 190, 90, 30, 1000

Point = tuple[float, float]


class Box(NamedTuple):
    entity: Entity
    x: float
    y: float


class Arrow(NamedTuple):
    path: str
    title: str
    is_optional: bool


class Diagram(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    width: int
    height: int


class _Group(NamedTuple):
    """Tables that are connected. Its other points are where long arrows pass between boxes."""

    points: dict[Any, Point]
    edges: list[tuple[Any, Any]]


def lay_out(module: Module) -> Diagram:
    entities = module.entities
    number = {entity.name: index for index, entity in enumerate(entities)}
    pairs = [(number[e.name], number[r.target], e, r) for e in entities for r in e.relations]
    edges = {frozenset((own, to)): (to, own) for own, to, *_ in pairs if own != to}
    groups = [*_groups([*edges.values()], len(entities))]
    points = _packed(groups)
    routes = dict(_routes([edge for group in groups for edge in group.edges], len(entities)))
    arrows, drawn = [], Counter[frozenset[int]]()
    for own, to, entity, relation in pairs:
        drawn[ends := frozenset((own, to))] += 1
        shift = 12 * (drawn[ends] - 1)  # Arrows between the same two tables lie side by side.
        route = [own] if own == to else routes.get((own, to)) or routes[to, own][::-1]
        path = _path([points[one] for one in route], shift)
        title = f"{entity.label}: {relation.label}"
        arrows.append(Arrow(path, title, not entity.requires(relation)))
    boxes = [Box(e, points[n][0] - WIDTH / 2, points[n][1]) for n, e in enumerate(entities)]
    width, height = map(max, zip(*points.values(), strict=True))
    return Diagram(boxes, arrows, round(width + WIDTH / 2 + _MARGIN), round(height + _DOWN))


def _groups(edges: list[tuple[int, int]], count: int) -> Iterator[_Group]:
    layouts = from_edges(edges, vertex_spacing=_ACROSS, dummy_vertices=True) if edges else []
    for positions, _, _, its_edges in sorted(layouts, key=lambda one: -len(one[0])):
        levels = sorted({y for _, (_, y) in positions}, reverse=True)
        points: dict[Any, Point] = {
            node: (x, levels.index(y) * _DOWN) for node, (x, y) in positions
        }
        yield _Group(points, [*(its_edges or ())])
    for alone in sorted({*range(count)}.difference(*edges)):
        yield _Group({alone: (0, 0)}, [])


def _packed(groups: list[_Group]) -> dict[Any, Point]:
    """Sets the groups side by side, in as many rows as a page's width needs."""
    points: dict[Any, Point] = {}
    left = top = 0.0
    for group in groups:
        width = max(x for x, _ in group.points.values()) + _ACROSS
        if left and left + width > _PAGE_WIDTH:
            left, top = 0, max(y for _, y in points.values()) + _DOWN - _MARGIN
        for node, (x, y) in group.points.items():
            points[node] = (left + x + WIDTH / 2 + _MARGIN, top + y + _MARGIN)
        left += width
    return points


def _routes(
    edges: list[tuple[Any, Any]], count: int
) -> Iterator[tuple[tuple[int, int], list[int]]]:
    """Joins up each arrow's pieces. A node from `count` on is no table, but a place on the way."""
    onward = defaultdict(list)
    for start, end in edges:
        onward[start].append(end)
    for start, end in edges:
        if start < count:
            route = [start, end]
            while route[-1] >= count:
                route += onward[route[-1]]
            yield (start, route[-1]), route


def _path(route: list[Point], shift: float) -> str:
    """It crosses a layer straight, and bends only in the gaps, so it passes behind no box."""
    if len(route) == 1:
        x, y = route[0][0] + WIDTH / 2, route[0][1]
        return f"M{x} {y + 6}C{x + 28 + shift} {y - 4} {x + 28 + shift} {y + 38} {x} {y + 28}"
    steps = []
    for (x1, top1), (x2, top2) in pairwise(route):
        y1, y2 = (top1, top2 + HEIGHT) if top2 < top1 else (top1 + HEIGHT, top2)
        x1, x2, middle = x1 + shift, x2 + shift, (y1 + y2) / 2
        steps.append(f"{x1:.0f} {y1}C{x1:.0f} {middle} {x2:.0f} {middle} {x2:.0f} {y2}")
    return "M" + "L".join(steps)
