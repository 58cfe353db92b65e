# Run with JITLOG and PYPYLOG both set, so that the two logs describe one process.
# KNOWN: line 20 runs 30000 times and line 22 runs 10000 times; depth() runs 12000 times.
class Circle:
    size = 1


class Square:
    size = 2


def run(shape):
    return shape.size


def run_all(shapes):
    total = 0
    for i in range(30000):
        shape = shapes[i & 1]
        # The name `run` is a prefix of `run_all`, which the binary log garbles.
        total += run(shape)
        if i % 3 == 0:
            total -= 1
    return total


def depth(n):
    return depth(n - 1) + 1 if n else 0


run_all([Circle(), Square()])
for _ in range(24):
    depth(499)
