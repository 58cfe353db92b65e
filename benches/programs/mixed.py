"""Times loops of several kinds. Each line of output is a function's name and its user CPU seconds."""

from __future__ import annotations

import resource


class Point:
    def __init__(self, x: int) -> None:
        self.x = x


def branches(rounds: int) -> object:
    total = 0
    for i in range(rounds):
        if i % 3 == 0:
            total += 1
        elif i % 5 == 0:
            total ^= i
        else:
            total -= 2
    return total


def lookups(rounds: int) -> object:
    table: dict[int, int] = {}
    for i in range(rounds):
        table[i & 1023] = table.get(i * 7 & 1023, 0) & 255
    return table


def big_numbers(rounds: int) -> object:
    big, total = 7**900, 0
    for i in range(rounds):
        total += big * (big + i) & 1
    return total


def allocations(rounds: int) -> object:
    kept: list[Point | None] = [None] * 64
    for i in range(rounds):
        kept[i & 63] = Point(i)
    return kept


for function, rounds in (branches, 150000000), (lookups, 40000000), (big_numbers, 250000), (allocations, 80000000):
    start = resource.getrusage(resource.RUSAGE_SELF).ru_utime
    function(rounds)
    print(function.__name__, resource.getrusage(resource.RUSAGE_SELF).ru_utime - start)
