"""Half of all lookups end in an exception that crosses two calls."""

class Miss(Exception):
    pass


def find(items, wanted):
    for item in items:  # slow
        if item == wanted:
            return item
    raise Miss  # slow


def lookup(items, key):
    return find(items, key & 15)


def main():
    items = list(range(8))
    misses = 0
    for i in range(400000):
        try:
            lookup(items, i)
        except Miss:
            misses += 1
    print(misses)


main()
