"""The state lives in an instance."""

class Config:
    def scale(self):
        return 1


def work(config):
    total = 0
    for i in range(5000):
        total += config.scale() * i
    return total


def main():
    config = Config()
    for step in range(60):
        config.seen = step
        work(config)


main()
