"""A string grows through an f-string."""

def main():
    out = ""
    for i in range(8000):
        out = f"{out}{i},"  # slow
    print(len(out))


main()
