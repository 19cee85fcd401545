#!/usr/bin/awk -f
# Sums the counts of each word. Lines arrive sorted, so a word's lines are together.
BEGIN { FS = OFS = "\t" }
# Joining "" makes it a comparison of text: as numbers, 1.0 and 1 would be one word.
$1 "" != word { if (count) print word, count; word = $1 ""; count = 0 }
{ count += $2 }
END { if (count) print word, count }
