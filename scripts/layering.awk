# awk -f layering.awk docs/architecture.md harness/MODULE/FILE...
# Reports each include of a module that is not on a lower row of the table, whose lines look like
#   | 5 | `golden`, `report` | job |

function complain(message) {
  printf "%s:%d: error: %s [layering]\n", FILENAME, FNR, message
  failed = 1
}

FILENAME == ARGV[1] {
  if (split($0, cell, "|") > 3 && cell[2] ~ /^ *[0-9]+ *$/) {
    for (i = split(cell[3], word, "`") - 1; i > 0; i -= 2) {
      row[word[i]] = cell[2] + 0
    }
  }
  next
}

FNR == 1 {
  split(FILENAME, part, "/")
  module = part[2]
  if (!(module in row)) {
    complain(module " is not in the table of " ARGV[1])
  }
}

/^[ \t]*#[ \t]*include[ \t]*["<].*\// {
  used = $0
  sub(/^[^"<]*["<](\.\.?\/)*/, "", used)
  sub(/\/.*/, "", used)
  if (used == module || !(used in row)) {
    next
  }
  if (module in row && row[used] >= row[module]) {
    complain(module " (row " row[module] ") includes " used " (row " row[used] ")")
  }
}

END { exit failed }
