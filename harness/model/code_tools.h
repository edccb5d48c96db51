// The tools that the emulator needs for machine code. Each throws Error if it cannot do its job.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace twinptx {

// What the emulator executes.
enum class ExecutedCode : std::uint8_t { both, ptx, sass };

inline std::span<const std::string_view> enum_names(ExecutedCode /*unused*/) {
  static constexpr std::string_view names[] = {"both", "ptx", "sass"};
  return names;
}

// Whether the emulator was held to a GPU of this compute capability, such as 90. Its SASS and its
// approximate instructions then give that GPU's bits.
constexpr bool is_measured(int capability) { return capability == 90; }

// One kernel of a module, assembled again with something changed.
struct Reassembly {
  std::string_view ptx;
  std::string_view kernel;  // its symbol; empty for all
  std::string_view arch;
  std::size_t assembler = 0;  // in CodeTools::assemblers
  std::optional<int> level;   // of optimisation
  bool fuses = true;          // `mul` into `add`
};

// How twinptx tells another process where the tools are.
struct CodeToolPaths {
  std::string nvdisasm;
  std::vector<std::string> assembler_names;
  std::vector<std::string> assembler_folders;
};

struct CodeTools {
  // The text of nvdisasm for the functions with these symbol indices, with inlined source lines.
  std::function<std::string(std::string_view cubin, const std::vector<std::size_t>& symbols)>
      disassemble;
  // Gives a cubin.
  std::function<std::string(const Reassembly& job)> assemble;
  // Such as "ptxas 13.0.88". The first is that of the code under test.
  std::vector<std::string> assemblers;
};

}  // namespace twinptx
