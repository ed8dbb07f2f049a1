"""Tickets, by which an agent knows a task and every copy of it.

A ticket is "series.number". An agent numbers its tasks in order, so that a million finished
ones are a few ranges in its file. Tickets in formats 1 and 2 have no number.
"""

import json
import os
import uuid
from bisect import bisect_right
from typing import Self

from metats.bandit import validate
from metats.bandit.state import State
from metats.support import files
from metats.support.errors import InputError


class Series:
    """Tickets that nobody else issues: not even a copy of this object, or a forked process."""

    def __init__(self) -> None:
        self._process: int | None = None
        self._name = ""
        self._issued = 0

    def issue(self) -> str:
        if self._process != os.getpid():
            self._process = os.getpid()
            self._name = uuid.uuid4().hex
            self._issued = 0
        self._issued += 1
        return f"{self._name}.{self._issued}"

    def __reduce__(self) -> tuple[type["Series"], tuple[()]]:
        return Series, ()


def is_numbered(ticket: str | None) -> bool:
    return ticket is not None and "." in ticket


def _parts(ticket: str) -> tuple[str, int]:
    series, _, number = ticket.partition(".")
    return series, int(number or 0)


def read(task: State) -> str:
    """A saved task's ticket. One that has none, in format 1 or 2, is known by its contents."""
    contents = json.dumps([task["summary"], task["random_state"]], sort_keys=True)
    ticket = str(task["ticket"] or files.digest(contents.encode()))
    _parts(ticket)  # a damaged number is refused now, and not when the task is finished
    return ticket


class TicketSet:
    """Each series has sorted edges. A range starts at one, and stops before the next."""

    def __init__(self) -> None:
        self._edges: dict[str, list[int]] = {}

    def __contains__(self, ticket: str) -> bool:
        series, number = _parts(ticket)
        return bisect_right(self._edges.get(series, []), number) % 2 == 1

    def add(self, ticket: str) -> None:
        if ticket in self:
            return
        series, number = _parts(ticket)
        edges = self._edges.setdefault(series, [])
        for edge in (number, number + 1):
            place = bisect_right(edges, edge)
            if place and edges[place - 1] == edge:
                del edges[place - 1]  # the new range joins its neighbour
            else:
                edges.insert(place, edge)

    def to_state(self) -> dict[str, list[int]]:
        return {series: list(edges) for series, edges in self._edges.items()}

    @classmethod
    def from_state(cls, state: dict[str, list[int]]) -> Self:
        self = cls()
        for series, saved in dict(state).items():
            edges = [validate.whole(edge, "finished_tickets") for edge in saved]
            if len(edges) % 2 or edges != sorted(set(edges)):
                raise InputError("finished_tickets must hold ranges in order")
            self._edges[series] = edges
        return self
