"""exec makes a new copy of one function 40 times."""

SOURCE = """
def kernel(n):
    total = 0
    for i in range(n):
        total += i % 7
    return total
"""


def build():
    scope = {}
    exec(compile(SOURCE, "<rule>", "exec"), scope)
    return scope["kernel"]


def main():
    for _ in range(40):
        kernel = build()
        kernel(20000)


main()
