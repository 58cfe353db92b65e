"""The pieces are joined once."""

class Report:
    def __init__(self):
        self.parts = []

    def add(self, piece):
        self.parts.append(piece)


def main():
    report = Report()
    for i in range(8000):
        report.add("row %d;" % i)
    print(len("".join(report.parts)))


main()
