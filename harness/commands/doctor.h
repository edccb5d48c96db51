// `twinptx doctor`: what this machine has, whether it works, and how to get the rest.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workspace/workspace.h"

namespace twinptx::commands {

using workspace::Workspace;

enum class Health : std::uint8_t {
  good,
  limited,  // the main job still works
  broken,
};

struct Diagnosis {
  std::string topic;
  Health health = Health::good;
  std::string text;
  std::string hint;
};

std::vector<Diagnosis> diagnose(const Workspace& workspace);

// `what` is "gpu", a helper such as "nvdisasm", or a compiler as --with takes it.
bool machine_has(const std::string& what, const Workspace& workspace);

}  // namespace twinptx::commands
