"""The value is masked before the shift."""

def main():
    x = 88172645463325252
    total = 0
    for _ in range(2000000):
        x ^= (x & 0x1FFFFFFFFFFFF) << 13
        x ^= x >> 7
        total += x & 1
    print(total)


main()
