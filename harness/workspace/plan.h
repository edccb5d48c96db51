// Decides what is built: which units, for which architectures, under which variants.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "workspace/inputs.h"
#include "workspace/variants.h"

namespace twinptx::workspace {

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
  std::optional<Shard> shard;  // if set, `targets` are those of this shard alone

  [[nodiscard]] const Unit& unit_of(const Target& target) const {
    return inputs.units[target.unit];
  }
};

// Throws for a missing compiler or an unknown architecture, before anything is compiled.
Plan make_plan(const Strings& input_names, const Workspace& workspace);

// The same for sources that are to be linked and run: they are built for --arch, or else for
// what their flags would run on `gpu_arch`, or else for that. Throws for an input that cannot be
// read or is no source.
Plan make_program_plan(const std::string& gpu_arch, const Workspace& workspace);

// Likewise, and it also takes ready-made code. Each unit has one target.
Plan make_launch_plan(const std::string& gpu_arch, const Workspace& workspace);

// A report that holds the plan's variants, failures and limits.
Report start_report(Subcommand command, const Plan& plan);

// What --arch, the flags behind "--" or the config asks for, in that order. May be empty.
Strings requested_architectures(const Workspace& workspace);
Strings requested_or_default_architectures(const Workspace& workspace);

// Throws unless the toolkit's ptxas knows `arch`.
void require_architecture(const std::string& arch, const toolchain::Toolkit& toolkit,
                          toolchain::Runner& runner);

}  // namespace twinptx::workspace
