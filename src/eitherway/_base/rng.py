"""Our own random numbers.

An app that seeds `random` must not repeat ids or steer audits, nor have its own sequence moved.
"""

import random

generator = random.Random()
