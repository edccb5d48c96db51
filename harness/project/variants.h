// A variant is a name, a compiler and flags.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/report.h"
#include "project/base_tree.h"
#include "project/session.h"
#include "project/unit.h"
#include "toolchain/compile.h"

namespace twinptx::project {

// The name under which ready-made code is reported.
inline constexpr std::string_view prebuilt_variant = "prebuilt";

struct Variant {
  std::string name;
  bool has_own_name = false;  // given as NAME=COMPILER
  toolchain::Compiler compiler;
  toolchain::Flags shared_flags;  // the config's, then those behind "--"
  toolchain::Flags own_flags;
  std::optional<BaseTree> base;  // it builds a commit instead of the working tree
};

// Each is "[NAME=]COMPILER": nvcc and clang unless the request names others.
Strings requested_variants(const Request& request);

// The COMPILER of "[NAME=]COMPILER".
std::string compiler_spec(const std::string& with);

// The requested ones. With --base, each is preceded by its twin for that commit. Throws if a
// compiler is missing.
std::vector<Variant> find_variants(Session& session);

toolchain::Flags shared_flags(const Session& session);

VariantInfo variant_info(const Variant& variant);

toolchain::Job make_job(const Unit& source, const Variant& variant, Strings archs);

}  // namespace twinptx::project
