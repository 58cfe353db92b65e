"""Instances of five classes meet at one call."""

class Shape:
    def __init__(self, size):
        self.size = size


def main():
    kinds = [type("Shape%d" % k, (Shape,), {}) for k in range(5)]
    shapes = [kinds[i % 5](i) for i in range(1000)]
    total = 0
    for _ in range(5000):
        for shape in shapes:
            total += shape.size
    print(total)


main()
