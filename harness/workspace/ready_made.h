// Which parts of a fat binary stand for an architecture.
#pragma once

#include <string>

#include "binary/fatbin.h"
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

}  // namespace twinptx::workspace
