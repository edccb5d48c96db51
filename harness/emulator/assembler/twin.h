// The SASS of a module that has been loaded as PTX, and further builds of it with something
// changed.
#pragma once

#include "emulator/sass/cubin_module.h"

namespace twinptx::emulator::assembler {

// How a kernel is assembled again.
struct Build {
  std::size_t assembler = 0;
  std::optional<int> level;
  bool fuses = true;

  auto operator<=>(const Build&) const = default;
};

class Twin {
 public:
  // What cannot be loaded fails each kernel that is asked for.
  Twin(std::string cubin, const Settings& settings, Memory& memory, Program& program,
       machine_code::Counterparts counterparts);

  // Throws Error if there is no such SASS.
  const LoadedKernel& kernel(std::string_view symbol);
  // Null if ptxas is missing, or refuses that PTX by itself.
  const LoadedKernel* reassembled(std::string_view ptx, std::string_view symbol,
                                  const Build& build);

  [[nodiscard]] const std::string& arch() const { return shipped_->image().arch; }
  [[nodiscard]] int capability() const { return shipped_->image().capability; }

 private:
  const Settings& settings_;
  Memory& memory_;
  Program& program_;
  machine_code::Counterparts counterparts_;
  std::unique_ptr<machine_code::CubinModule> shipped_;
  std::string failure_;
  std::map<std::pair<std::string, Build>, std::unique_ptr<machine_code::CubinModule>> builds_;
};

}  // namespace twinptx::emulator::assembler
