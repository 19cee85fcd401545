#!/usr/bin/env python3
"""Prints "word TAB 1" for each word."""
import sys

for line in sys.stdin.buffer:
    sys.stdout.buffer.writelines(word + b"\t1\n" for word in line.split())
