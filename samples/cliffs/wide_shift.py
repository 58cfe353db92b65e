"""A shift leaves the machine word 2,000,000 times."""

def main():
    x = 88172645463325252
    total = 0
    for _ in range(2000000):
        x ^= (x << 13) & 0x3FFFFFFFFFFFFFFF  # slow
        x ^= x >> 7
        total += x & 1
    print(total)


main()
