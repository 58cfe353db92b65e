"""Spins for the given CPU seconds, then prints the status of its parent, which is the recorder."""
import os
import sys
import time

total = 0
while time.process_time() < float(sys.argv[1]):
    for i in range(1000000):
        total = (total * 31 + i) % 1000003
with open(f"/proc/{os.getppid()}/status") as status:
    print(status.read())
