"""Our own random numbers.

An app that seeds `random` must not repeat ids or steer audits, nor have its own sequence moved.
"""

import random

from eitherway._base.process import at_fork

generator = random.Random()
at_fork(after_in_child=generator.seed)
