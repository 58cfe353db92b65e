"""Six independent branches give 64 paths through one loop."""

def main():
    x = total = 1
    for _ in range(1000000):
        x = x * 48271 % 2147483647
        if x & 1:  # slow
            total += 2
        if x & 2:  # slow
            total += 3
        if x & 4:  # slow
            total += 4
        if x & 8:  # slow
            total += 5
        if x & 16:  # slow
            total += 6
        if x & 32:  # slow
            total += 7
    print(total)


main()
