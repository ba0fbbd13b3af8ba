"""Lays out the entity diagram: each table to the right of the tables that it refers to."""

from collections import defaultdict
from graphlib import TopologicalSorter
from statistics import fmean
from typing import NamedTuple

from eitherway.apps.modgen._module import Entity, Module

WIDTH, HEIGHT = 170, 34
_ACROSS, _DOWN, _MARGIN = 250, 52, 14


class Box(NamedTuple):
    entity: Entity
    x: int
    y: int


class Arrow(NamedTuple):
    path: str
    title: str
    is_optional: bool


class Diagram(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    width: int
    height: int


def lay_out(module: Module) -> Diagram:
    boxes: dict[str, Box] = {}

    def beside_its_targets(entity: Entity) -> float:
        placed = [boxes[one.target].y for one in entity.relations if one.target in boxes]
        return fmean(placed) if placed else 0

    for number, column in enumerate(_columns(module)):
        y = _MARGIN - _DOWN
        for entity in sorted(column, key=beside_its_targets):
            y = max(y + _DOWN, round(beside_its_targets(entity)) - _DOWN // 2)
            boxes[entity.name] = Box(entity, _MARGIN + number * _ACROSS, y)
    arrows = [
        Arrow(
            _curve(box, boxes[relation.target]),
            f"{box.entity.label}: {relation.label}",
            not box.entity.requires(relation),
        )
        for box in boxes.values()
        for relation in box.entity.relations
    ]
    width = max(box.x for box in boxes.values()) + WIDTH + 3 * _MARGIN
    return Diagram([*boxes.values()], arrows, width, max(b.y for b in boxes.values()) + _DOWN)


def _columns(module: Module) -> list[list[Entity]]:
    """Required relations form no circle, so they give an order. Optional ones may not fit."""
    entities = {entity.name: entity for entity in module.entities}
    required = {n: [r.target for r in e.relations if e.requires(r)] for n, e in entities.items()}
    depths: dict[str, int] = {}
    for name in TopologicalSorter(required).static_order():
        targets = (relation.target for relation in entities[name].relations)
        depths[name] = max(
            (depths.get(target, 0) + 1 for target in targets if target != name), default=0
        )
    columns = defaultdict(list)
    for name, entity in entities.items():
        columns[depths[name]].append(entity)
    return [columns[depth] for depth in sorted(columns)]


def _curve(source: Box, target: Box) -> str:
    start, end = source.y + HEIGHT // 2, target.y + HEIGHT // 2
    right = target.x + WIDTH
    if source.x > target.x:
        return f"M{source.x} {start}C{source.x - 45} {start} {right + 45} {end} {right} {end}"
    left = source.x + WIDTH
    if source.x < target.x:
        start, end = start + 8, end + 8
        return f"M{left} {start}C{left + 45} {start} {target.x - 45} {end} {target.x} {end}"
    return f"M{left} {start - 8}C{left + 40} {start - 16} {right + 40} {end + 16} {right} {end + 8}"
