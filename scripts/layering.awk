# awk -f layering.awk docs/architecture.md harness/MODULE/FILE...
# Reports each include of a module that is not on a lower row of the table, whose lines look like
#   | 5 | `golden`, `report` | job |
#
# The emulator has layers of its own, which are its folders. Only the files at its top, which put
# them together, may include them all.

BEGIN {
  emulator_may_use["core"] = "core"
  emulator_may_use["semantics"] = "semantics core"
  emulator_may_use["checks"] = "checks core"
  emulator_may_use["ptx"] = "ptx semantics core"
  emulator_may_use["sass"] = "sass semantics core"
  emulator_may_use["assembler"] = "assembler sass checks core"
  # An instruction set's module is for the emulator's front end of that name alone.
  is_instruction_set["ptx"] = 1
  is_instruction_set["sass"] = 1
}

function complain(message) {
  printf "%s:%d: error: %s [layering]\n", FILENAME, FNR, message
  failed = 1
}

# `path` is what a file in one of the emulator's folders includes.
function check_emulator_layer(path,    piece, pieces) {
  pieces = split(path, piece, "/")
  if (piece[1] in is_instruction_set && piece[1] != layer) {
    complain("emulator/" layer " includes " piece[1] ", but is not its front end")
  }
  if (piece[1] == "emulator" && pieces > 2 && !index(" " emulator_may_use[layer] " ", " " piece[2] " ")) {
    complain("emulator/" layer " includes emulator/" piece[2])
  }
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
  depth = split(FILENAME, part, "/")
  module = part[2]
  if (!(module in row)) {
    complain(module " is not in the table of " ARGV[1])
  }
  layer = ""
  if (module == "emulator" && depth > 3) {
    layer = part[3]
    if (!(layer in emulator_may_use)) {
      complain("emulator/" layer " is not among the layers in scripts/layering.awk")
      layer = ""
    }
  }
}

/^[ \t]*#[ \t]*include[ \t]*["<].*\// {
  if (layer != "" && $0 ~ /["<]\.\./) {
    complain("a relative include hides which layer of the emulator it uses")
  }
  used = $0
  sub(/^[^"<]*["<](\.\.?\/)*/, "", used)
  if (layer != "") {
    check_emulator_layer(used)
  }
  sub(/\/.*/, "", used)
  if (used == module || !(used in row)) {
    next
  }
  if (module in row && row[used] >= row[module]) {
    complain(module " (row " row[module] ") includes " used " (row " row[used] ")")
  }
}

END { exit failed }
