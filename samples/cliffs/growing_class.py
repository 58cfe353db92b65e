"""A class gains an attribute between 60 runs of a loop."""

class Config:
    def scale(self):
        return 1


def work(config):
    total = 0
    for i in range(5000):  # slow
        total += config.scale() * i
    return total


def main():
    config = Config()
    for step in range(60):
        setattr(Config, "seen_%d" % step, True)
        work(config)


main()
