"""A string in an attribute grows by +=."""

class Report:
    def __init__(self):
        self.text = ""

    def add(self, piece):
        self.text += piece  # slow


def main():
    report = Report()
    for i in range(8000):
        report.add("row %d;" % i)
    print(len(report.text))


main()
