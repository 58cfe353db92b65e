"""The pieces go in a list."""

def main():
    out = []
    for i in range(8000):
        out.append(f"{i},")
    print(len(out))


main()
