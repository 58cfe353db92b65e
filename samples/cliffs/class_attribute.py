"""A class attribute is added and deleted in each iteration."""

class Counter:
    pass


def main():
    total = 0
    for i in range(40000):  # slow
        Counter.last = i
        total += Counter.last
        del Counter.last
    print(total)


main()
