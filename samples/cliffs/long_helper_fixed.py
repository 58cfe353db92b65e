"""The helper makes its calls in a loop."""

def step(x, k):
    return (x * 3 + k) & 0xFFFF


def digest(x):
    for k in range(120):
        x = step(x, k)
    return x


def main():
    total = 0
    for i in range(300000):
        total += digest(i)
    print(total)


main()
