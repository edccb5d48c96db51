// A variant is a name, a compiler and flags.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "toolchain/compile.h"
#include "workspace/base_tree.h"
#include "workspace/unit.h"
#include "workspace/workspace.h"

namespace twinptx::workspace {

struct Variant {
  std::string name;
  bool has_own_name = false;  // given as NAME=COMPILER
  toolchain::Compiler compiler;
  // The config's and then the command line's; of each, those for all variants and then its own.
  toolchain::Flags flags;
  toolchain::Flags own_flags;    // those of them that were given for this variant alone
  bool keeps_paths = false;      // as in toolchain::Job
  std::optional<BaseTree> base;  // it builds a commit instead of the working tree
  bool is_experiment = false;    // it only repeats launches that were found under the others
  Strings arguments;             // for its compiler, as they are, behind those of its flags
};

// Each is "[NAME=]COMPILER": nvcc and clang unless the request names others.
Strings requested_variants(const Request& request);

// The COMPILER of "[NAME=]COMPILER".
std::string compiler_spec(const std::string& with);

// The requested ones. With --base, each is preceded by its twin for that commit. Throws if a
// compiler is missing.
std::vector<Variant> find_variants(const Workspace& workspace);

// About the config's flags for a variant that seems to be misnamed.
Strings idle_flag_remarks(const std::vector<Variant>& variants, const Config& config);

// Stands for whatever built ready-made code.
Variant ready_made_variant();

toolchain::Flags shared_flags(const Workspace& workspace);

VariantInfo variant_info(const Variant& variant);

// What the copy lacks, such as generated headers, comes from the working tree.
void move_paths_to_base(const BaseTree& base, toolchain::Flags& flags);

toolchain::Job make_job(const Unit& source, const Variant& variant, Strings archs);

// False for a file that is newer than the variant's base commit.
bool has_unit(const Variant& variant, const Unit& source);

// The commit of --base; null without that option.
const BaseTree* base_of(const std::vector<Variant>& variants);

// A path as the report shows it. A file of the base commit is "REVISION:path".
std::string shown_file(const std::string& file, const std::vector<Variant>& variants);
// The inverse of shown_file.
fs::path file_behind(const std::string& shown, const std::vector<Variant>& variants);

}  // namespace twinptx::workspace
