"""A miss returns None."""

class Miss(Exception):
    pass


def find(items, wanted):
    for item in items:
        if item == wanted:
            return item
    return None


def lookup(items, key):
    return find(items, key & 15)


def main():
    items = list(range(8))
    misses = 0
    for i in range(400000):
        if lookup(items, i) is None:
            misses += 1
    print(misses)


main()
