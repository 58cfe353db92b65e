# KNOWN: "load data" is opened 3 times and sleeps 0.05 s each time outside "parse",
# which is opened 6 times inside it and sleeps 0.01 s each time.
import time
from __pypy__ import debug_print, debug_start, debug_stop
def spin():
    i = 0
    while i < 5000:
        i += 1
spin()
for batch in range(3):
    debug_start("load data")
    debug_print("batch", batch)
    time.sleep(0.05)
    for part in range(2):
        debug_start("parse")
        time.sleep(0.01)
        debug_stop("parse")
    debug_stop("load data")
