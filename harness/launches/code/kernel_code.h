// One variant's PTX of a kernel, as the search sees it: basic blocks, and what the code asks of its
// launch.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "ptx/kernel.h"
#include "ptx/loaded_types.h"

namespace twinptx::launches {

inline constexpr int no_block = -1;

struct CodeBlock {
  std::size_t body = 0;
  std::size_t first = 0;  // instructions [first, last) of that body
  std::size_t last = 0;
  bool is_own = true;   // not of one of libdevice's functions
  bool aborts = false;  // it traps, or fails an assertion
  bool stores = false;  // to memory that outlasts the launch
  bool shares = false;  // it accesses shared memory
  bool is_conditional = false;
  int jump = no_block;  // where a conditional one leads if its guard holds, and if not
  int fall = no_block;
  std::vector<int> successors;  // with the functions that it calls

  [[nodiscard]] std::size_t instructions() const { return last - first; }
};

// A load from the kernel's parameters.
struct ParameterLoad {
  std::size_t instruction = 0;
  std::uint32_t parameter = 0;
  std::uint32_t offset = 0;
  bool is_indexed = false;  // a value that is known only at run time adds to the offset
  std::uint32_t element_bytes = 0;
  std::uint32_t bytes = 0;
  ptx::LoadedBytes uses{};
};

using Axes = std::array<bool, 3>;

struct KernelCode {
  ptx::Kernel kernel;
  std::vector<CodeBlock> blocks;
  std::vector<std::size_t> first_blocks;  // by body
  std::map<int, std::vector<std::size_t>> blocks_by_line;
  std::map<std::uint32_t, std::size_t> outline_blocks;  // by the instruction in the SASS
  std::vector<ParameterLoad> parameter_loads;
  Location location;
  bool is_library = false;   // it has no line of the user's
  bool is_outline = false;   // see pipeline/launches/outline.h
  std::uint64_t digest = 0;  // of its instructions, less their lines

  Axes thread_axes{};  // of threadIdx, which it reads
  Axes block_axes{};   // of blockIdx
  std::vector<const ptx::Variable*> shared_arrays;
  std::vector<const ptx::Variable*> variables;  // in global or constant memory
  bool has_dynamic_shared = false;
  bool reads_shared_size = false;
  bool is_cooperative = false;
  bool needs_warpgroups = false;  // of 128 threads, for wgmma
  bool has_atomics = false;
  bool has_stores = false;
  unsigned widest_access_bytes = 0;  // of global memory

  [[nodiscard]] const ptx::Declaration& entry() const {
    return *kernel.bodies[0].function.declaration;
  }
};

// The first of `modules` holds the kernel. They must outlive the result.
KernelCode read_kernel_code(const std::vector<const ptx::Module*>& modules, std::string_view symbol,
                            const ptx::SystemFolders& folders);

// For PTX that only stands for the SASS. Its first block then counts for nothing.
void mark_as_outline(KernelCode& code);

// Whether the instruction accesses global memory, or may do so.
bool accesses_global(const ptx::Instruction& instruction);

// The line of the user's to which an instruction belongs, or 0.
int line_of(const ptx::Body& body, std::size_t instruction);

}  // namespace twinptx::launches
