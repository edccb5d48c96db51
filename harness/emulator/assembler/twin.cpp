#include "emulator/assembler/twin.h"

#include "support/error.h"

namespace twinptx::emulator::assembler {

using machine_code::CubinModule;

Twin::Twin(std::string cubin, const Settings& settings, Memory& memory, Program& program,
           machine_code::Counterparts counterparts)
    : settings_(settings),
      memory_(memory),
      program_(program),
      counterparts_(std::move(counterparts)) {
  try {
    shipped_ =
        std::make_unique<CubinModule>(std::move(cubin), settings, memory, program, counterparts_);
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

const LoadedKernel& Twin::kernel(std::string_view symbol) {
  if (!shipped_) {
    throw Error("{}", failure_);
  }
  const auto handle = shipped_->find_kernel(symbol);
  if (!handle) {
    throw Error("the cubin does not have it");
  }
  return program_.kernel(*handle);
}

const LoadedKernel* Twin::reassembled(std::string_view ptx, std::string_view symbol,
                                      const Build& build) {
  const auto& tools = settings_.tools;
  const auto [entry, is_new] = builds_.try_emplace({std::string(symbol), build});
  if (is_new && build.assembler < tools.assemblers.size()) {
    try {
      auto cubin = tools.assemble({ptx, symbol, arch(), build.assembler, build.level, build.fuses});
      entry->second = std::make_unique<CubinModule>(std::move(cubin), settings_, memory_, program_,
                                                    counterparts_);
    } catch (const Error&) {
      return nullptr;
    }
  }
  const auto handle = entry->second ? entry->second->find_kernel(symbol) : std::nullopt;
  return handle ? &program_.kernel(*handle) : nullptr;
}

}  // namespace twinptx::emulator::assembler
