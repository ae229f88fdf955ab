"""Checks random programs on the default device until enough different ones have passed, or Ctrl-C."""

import argparse
import random
import time

import emulator
import hypothesis
import programs

import braze

BATCHES = [(programs.SMALL, 12), (programs.MEDIUM, 4), (programs.LARGE, 4)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=random.getrandbits(32))
    parser.add_argument("--compiled", action="store_true", help="also run each program with every kernel compiled")
    parser.add_argument("--emulated", action="store_true", help="use the emulator as cuda:0")
    options = parser.parse_args()
    if options.emulated:
        emulator.install()
    print(f"seed {options.seed} on {braze.empty(0).device}", flush=True)
    seeds, passed, start = random.Random(options.seed), set(), time.monotonic()
    try:
        while len(passed) < options.programs:
            for shapes, share in BATCHES:
                count = share * (1 if options.compiled else min(5 + len(passed) // 100, 50))
                search = programs.search(shapes, count, options.compiled, lambda text: passed.add(hash(text)))
                hypothesis.seed(seeds.getrandbits(64))(search)()
    finally:
        print(f"{len(passed)} different programs passed in {time.monotonic() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
