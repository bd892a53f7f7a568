import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bench_core.query.memory import Memory


def made_by(keep, keys, size):
    made = []
    for key in keys:
        keep(key, lambda key=key: made.append(key) or np.zeros(size, dtype=np.uint8))
    return "".join(made)


def test_large_values_make_way_sooner_than_small_ones():
    assert made_by(Memory(100, 2, 10).keep, "abcdabcd", 10) == "abcd"
    assert made_by(Memory(100, 2, 10).keep, "abcdabcd", 30) == "abcdabcd"


def test_a_value_past_the_limit_is_still_kept():
    assert made_by(Memory(100, 2, 10).keep, "abab", 1000) == "ab"


def test_viewers_who_ask_together_share_the_work():
    keep, made = Memory(100, 2, 10).keep, []
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: keep("a", lambda: made.append(time.sleep(0.1)) or object()), range(4)))
    assert len(made) == len(set(found)) == 1
