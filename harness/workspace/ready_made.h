// Which parts of a fat binary stand for an architecture, and which kernels they hold.
#pragma once

#include <string>

#include "binary/fatbin.h"
#include "model/symbol_name.h"
#include "support/text.h"

namespace twinptx::workspace {

struct ChosenCode {
  const binary::DeviceCode* cubin = nullptr;
  const binary::DeviceCode* ptx = nullptr;
};

Strings held_architectures(const binary::Fatbin& code);

// A cubin comes with PTX only if that is of the same architecture. Without a cubin, the newest PTX
// that the driver could compile for `arch` is chosen.
ChosenCode choose_code(const binary::Fatbin& code, const std::string& arch);

// In the order of the source. None if the code is damaged, which its evaluation will report.
std::vector<SymbolName> kernels_in(const binary::DeviceCode& code);

}  // namespace twinptx::workspace
