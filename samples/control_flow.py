# KNOWN: line 5 runs 60000 times, line 9 20000, line 10 40000, line 17 20000, line 22 80000.
def numbers(n):
    i = 0
    while i < n:
        yield i
        i += 1
def check(i):
    if i % 3 == 0:
        raise ValueError
    return 1
def catch():
    total = 0
    for i in numbers(60000):
        try:
            total += check(i)
        except ValueError:
            total += 2
    return total
def spin():
    total = 0
    for i in range(80000):
        total += 1
    return total
assert catch() == spin()
