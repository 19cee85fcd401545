#!/usr/bin/awk -f
# Prints "word TAB 1" for each word.
{ for (i = 1; i <= NF; i++) print $i "\t1" }
