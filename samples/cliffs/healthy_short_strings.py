"""A string grows by +=, but is reset at 40 characters."""

def main():
    t = 0
    s = ""
    for i in range(3000000):
        s += "ab"
        if len(s) > 40:
            t += len(s)
            s = ""


main()
