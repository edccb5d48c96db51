// The per-function figures that `ptxas -v` prints, and that no cubin holds:
//
//   ptxas info    : Compiling entry function 'k' for 'sm_90'
//   ptxas info    : Function properties for k
//       16 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
//
// A callee is compiled anew for each kernel, and is listed after it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace twinptx::binary {

struct FunctionUsage {
  std::int64_t frame_bytes = 0;
  std::int64_t spill_store_bytes = 0;
  std::int64_t spill_load_bytes = 0;
};

using UsageByFunction = std::map<std::string, FunctionUsage, std::less<>>;

struct PtxasLog {
  UsageByFunction functions;
  std::map<std::string, UsageByFunction, std::less<>> by_kernel;
  // What it says about speed. Each names the kernel by its symbol.
  std::vector<std::string> remarks;

  // The figures of `function` as it was compiled for `kernel`; null if the log has none.
  [[nodiscard]] const FunctionUsage* find(std::string_view kernel, std::string_view function) const;
};

PtxasLog parse_ptxas_log(std::string_view log);

}  // namespace twinptx::binary
