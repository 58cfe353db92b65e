"""The pieces go in lists."""

def main():
    d = {"a": [], "b": []}
    for i in range(10000):
        d["a" if i & 1 else "b"].append("piece %d" % i)


main()
