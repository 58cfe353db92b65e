"""isinstance() asks an abstract base class."""

from collections.abc import Mapping


def main():
    values = [1, "a", {}, [2], 2.5] * 200
    total = 0
    for _ in range(2000):
        for value in values:
            if isinstance(value, Mapping):  # slow
                total += 1
    print(total)


main()
