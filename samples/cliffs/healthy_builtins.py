"""Built-ins that can force frames run in each iteration."""

import math


def main():
    total = 0
    for i in range(200000):
        sides = [i % 7, i % 5]
        sides.sort()
        total += math.hypot(sides[0], sides[1])
    print(total)


main()
