"""Times its own loops. Each line of output is a function's name and its user CPU seconds."""
import os
import resource
import sys


def arithmetic(rounds):
    total = 0
    for i in range(rounds):
        total = (total * 31 + i) % 1000003
    return total


def helper(rounds):
    text = "ab" * 2000
    total = 0
    for i in range(rounds):
        total += text.count("ba", i & 7)
    return total


def in_child(rounds):
    total = 1
    for i in range(rounds):
        total = (total * 17 + i) % 999983
    return total


def timed(function, rounds):
    start = resource.getrusage(resource.RUSAGE_SELF).ru_utime
    function(rounds)
    print(function.__name__, resource.getrusage(resource.RUSAGE_SELF).ru_utime - start, flush=True)


timed(arithmetic, 60000000)
timed(helper, 50000)
if os.fork() == 0:
    timed(in_child, 30000000)
    sys.exit()
os.wait()
