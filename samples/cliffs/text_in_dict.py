"""Strings in a dict grow by +=."""

def main():
    d = {"a": "", "b": ""}
    for i in range(10000):
        d["a" if i & 1 else "b"] += "piece %d" % i  # slow


main()
