// Decides what is built: which units, for which architectures, under which variants.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "project/inputs.h"
#include "project/variants.h"

namespace twinptx::project {

inline constexpr std::string_view default_architecture = "sm_90";

struct Target {
  std::size_t unit = 0;  // in Inputs::units
  std::string arch;
};

struct Plan {
  Inputs inputs;                  // its failures include units that have no target
  std::vector<Variant> variants;  // none if everything is ready-made
  std::vector<Target> targets;
  Limits not_checked;
  bool needs_cubins = true;
  std::optional<Shard> shard;  // if set, `targets` are those of this shard alone

  [[nodiscard]] const Unit& unit_of(const Target& target) const {
    return inputs.units[target.unit];
  }
};

// Throws for a missing compiler or an unknown architecture, before anything is compiled.
Plan make_plan(const Strings& input_names, Session& session);

// A report that holds the plan's variants, failures and limits.
Report start_report(std::string command, const Plan& plan);

// What --arch, the flags behind "--" or the config asks for, in that order. May be empty.
Strings requested_architectures(const Session& session);

// Throws unless the toolkit's ptxas knows `arch`.
void require_architecture(const std::string& arch, const toolchain::Toolkit& toolkit,
                          toolchain::Runner& runner);

}  // namespace twinptx::project
