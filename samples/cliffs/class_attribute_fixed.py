"""The value lives in an instance."""

class Counter:
    pass


def main():
    total = 0
    counter = Counter()
    for i in range(40000):
        counter.last = i
        total += counter.last
    print(total)


main()
