"""One helper makes 120 calls, more than a trace can inline."""

def step(x, k):
    return (x * 3 + k) & 0xFFFF


def digest(x):
    x = step(step(step(step(step(step(x, 0), 1), 2), 3), 4), 5)  # slow
    x = step(step(step(step(step(step(x, 6), 7), 8), 9), 10), 11)
    x = step(step(step(step(step(step(x, 12), 13), 14), 15), 16), 17)
    x = step(step(step(step(step(step(x, 18), 19), 20), 21), 22), 23)
    x = step(step(step(step(step(step(x, 24), 25), 26), 27), 28), 29)
    x = step(step(step(step(step(step(x, 30), 31), 32), 33), 34), 35)
    x = step(step(step(step(step(step(x, 36), 37), 38), 39), 40), 41)
    x = step(step(step(step(step(step(x, 42), 43), 44), 45), 46), 47)
    x = step(step(step(step(step(step(x, 48), 49), 50), 51), 52), 53)
    x = step(step(step(step(step(step(x, 54), 55), 56), 57), 58), 59)
    x = step(step(step(step(step(step(x, 60), 61), 62), 63), 64), 65)
    x = step(step(step(step(step(step(x, 66), 67), 68), 69), 70), 71)
    x = step(step(step(step(step(step(x, 72), 73), 74), 75), 76), 77)
    x = step(step(step(step(step(step(x, 78), 79), 80), 81), 82), 83)
    x = step(step(step(step(step(step(x, 84), 85), 86), 87), 88), 89)
    x = step(step(step(step(step(step(x, 90), 91), 92), 93), 94), 95)
    x = step(step(step(step(step(step(x, 96), 97), 98), 99), 100), 101)
    x = step(step(step(step(step(step(x, 102), 103), 104), 105), 106), 107)
    x = step(step(step(step(step(step(x, 108), 109), 110), 111), 112), 113)
    x = step(step(step(step(step(step(x, 114), 115), 116), 117), 118), 119)
    return x


def main():
    total = 0
    for i in range(300000):
        total += digest(i)
    print(total)


main()
