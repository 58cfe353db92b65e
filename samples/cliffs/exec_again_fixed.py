"""The function is made once."""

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
    kernel = build()
    for _ in range(40):
        kernel(20000)


main()
