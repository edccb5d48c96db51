// One translation unit: a source with its flags, or ready-made device code.
#pragma once

#include <memory>
#include <string>

#include "binary/fatbin.h"
#include "support/files.h"
#include "toolchain/flags/flag_parser.h"

namespace twinptx::workspace {

struct Unit {
  fs::path path;          // absolute
  std::string label;      // tells the units of one file apart: "#2", "(a.o)", "(scan)"
  std::string alias;      // another label, by its position in a library: "#2"
  bool is_named = false;  // the user named this very file, so it must hold a kernel

  toolchain::Flags flags;  // from a compile database
  toolchain::Family written_for = toolchain::Family::nvcc;
  std::string problem;          // why its entry cannot be used
  Strings unexpanded;           // what a shell would have made further flags of
  bool compiles_again = false;  // its entry goes on to a second compile

  std::shared_ptr<const MappedFile> file;  // null for a source
  binary::Fatbin code;                     // views into `file`

  [[nodiscard]] bool is_source() const { return file == nullptr; }
};

}  // namespace twinptx::workspace
