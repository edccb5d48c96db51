// PTX written inline, with what it parses to.
#pragma once

#include <gmock/gmock.h>

#include "ptx/kernel.h"
#include "ptx/listing.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx::ptx {

// Lets a test name an opcode as PTX spells it.
inline bool operator==(Opcode opcode, std::string_view spelling) {
  return opcode != Opcode::unknown && opcode == find_opcode(spelling);
}

inline std::string file_with(std::string_view items) {
  return fmt::format(".version 8.5\n.target sm_90\n.address_size 64\n{}\n", items);
}

// The kernel k, after `items`.
inline std::string kernel_with(std::string_view body, std::string_view items = "") {
  return file_with(
      fmt::format("{}\n.visible .entry k(.param .u64 k_param_0) {{\n"
                  ".reg .b32 %r<99>; .reg .b64 %rd<99>; .reg .pred %p<99>;\n{}\n}}",
                  items, body));
}

// Owns the text that the other members view into.
struct Parsed {
  explicit Parsed(std::string source)
      : text(std::move(source)),
        module(parse_module(text)),
        kernel(load_kernel(module, module.functions.at(module.function_index.at("k")), {"/usr"})) {}
  Parsed(const Parsed&) = delete;
  Parsed& operator=(const Parsed&) = delete;

  [[nodiscard]] const Function& function() const { return kernel.bodies[0].function; }
  [[nodiscard]] const Instruction& at(std::size_t index) const {
    return function().instructions.at(index);
  }

  std::string text;
  Module module;
  Kernel kernel;
};

// The listing less its first line, which declares the parameter.
inline Strings listed(const std::string& text, Numbering numbering = Numbering::canonical) {
  Strings lines;
  for (const auto& line : make_listing(Parsed(text).kernel, numbering).lines) {
    lines.push_back(line.text);
  }
  return {lines.begin() + 1, lines.end()};
}

inline std::string error_of(const std::string& text) {
  try {
    listed(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace twinptx::ptx
