"""A table replaces the branches."""

def main():
    x = total = 1
    prices = [sum(k + 2 for k in range(6) if n >> k & 1) for n in range(64)]
    for _ in range(1000000):
        x = x * 48271 % 2147483647
        total += prices[x & 63]
    print(total)


main()
