#!/usr/bin/env python3
"""Sums the counts of each word. Lines arrive sorted, so a word's lines are together."""
import itertools
import sys

pairs = (line.split(b"\t") for line in sys.stdin.buffer)
for word, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
    sys.stdout.buffer.write(b"%s\t%d\n" % (word, sum(int(count) for _, count in group)))
