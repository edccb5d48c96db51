// What the driver's own compiler and linker would do, done by ptxas and nvlink.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>

#include "runtime/driver/calls.h"
#include "support/text.h"

namespace twinptx::runtime::driver {

// The CUjit_options of a call. Its results go back into the program's list of values.
class Jit {
 public:
  Jit(unsigned count, const CUjit_option* options, void** values);

  [[nodiscard]] bool has_valid_options() const { return has_valid_options_; }

  // Both give a cubin. `assemble` gives none, and no error, if no ptxas here can read this PTX.
  // `link` throws Error if there is no toolkit.
  cudaError_t assemble(std::string_view ptx, std::string_view target, bool is_relocatable,
                       std::string& cubin);
  cudaError_t link(const Strings& cubins, const std::string& arch, std::string& linked);

 private:
  // A buffer of the program's.
  struct Log {
    char* text = nullptr;
    std::size_t room = 0;
    void** used = nullptr;

    void write(std::string_view lines) const;
  };

  void read_option(CUjit_option option, void*& value);
  void report(std::string_view info, std::string_view errors);

  bool has_valid_options_ = true;
  Strings flags_;
  Log info_;
  Log errors_;
  void** milliseconds_ = nullptr;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// The architecture of the cubin that the device would get from PTX for `target`.
std::string arch_for(std::string_view target);

}  // namespace twinptx::runtime::driver
