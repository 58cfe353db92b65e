"""isinstance() asks a plain class."""

def main():
    values = [1, "a", {}, [2], 2.5] * 200
    total = 0
    for _ in range(2000):
        for value in values:
            if isinstance(value, dict):
                total += 1
    print(total)


main()
