"""An elif chain picks one of twelve instructions."""

def run(code, n):
    pc = a = b = 0
    for _ in range(n):
        op = code[pc]
        pc = (pc + 1) % len(code)
        if op == 0:
            a += 1
        elif op == 1:
            b += a
        elif op == 2:
            a ^= b
        elif op == 3:
            b &= 255
        elif op == 4:
            a &= 1023
        elif op == 5:
            a, b = b, a
        elif op == 6:
            a -= 3
        elif op == 7:
            b = -b
        elif op == 8:
            a = abs(a)
        elif op == 9:
            b >>= 1
        elif op == 10:
            a |= 4
        else:
            b += 2


def main():
    run([i * 7 % 12 for i in range(50)], 10000000)


main()
