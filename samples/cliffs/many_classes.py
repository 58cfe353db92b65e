"""Instances of 20 classes meet at one method call."""

import random


class Tax:
    def __init__(self, rate):
        self.rate = rate

    def apply(self, amount):
        return amount * self.rate


def main():
    random.seed(1)
    kinds = [type("Tax%d" % k, (Tax,), {}) for k in range(20)]
    taxes = [random.choice(kinds)(i % 9) for i in range(1000)]
    total = 0
    for i in range(5000000):
        total += taxes[i % 1000].apply(3)  # slow
    print(total)


main()
