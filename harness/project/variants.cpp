#include "project/variants.h"

#include <algorithm>

#include "support/error.h"
#include "support/shell_words.h"
#include "support/suggest.h"
#include "toolchain/nvcc_shell.h"

namespace twinptx::project {
namespace {

using toolchain::Family;

// A name becomes part of a golden's folder.
void require_variant_name(const std::string& name) {
  const auto is_allowed = [](char c) { return is_word(c) || contains("-+.", {&c, 1}); };
  if (name.empty() || !std::ranges::all_of(name, is_allowed)) {
    throw Error("`{}` cannot be the name of a variant", name)
        .hint("use letters, digits and _ - + . only");
  }
}

toolchain::Flags own_flags(const Variant& variant, const Session& session) {
  const auto family = variant.compiler.family;
  toolchain::Flags flags;
  if (const auto entry = session.config.variant_flags.find(variant.name);
      entry != session.config.variant_flags.end()) {
    flags = toolchain::parse_flags(entry->second, family, session.config.folder());
  }
  for (const auto& setting : session.request.variant_flags) {
    if (before(setting, "=") == variant.name) {
      append(flags, toolchain::parse_flags(split_command(after(setting, "=")), family,
                                           fs::current_path()));
    }
  }
  return flags;
}

Variant find_variant(const std::string& with, Session& session) {
  Variant variant{.name = std::string(before(with, "=")), .has_own_name = contains(with, "=")};
  if (variant.has_own_name) {
    require_variant_name(variant.name);
  }
  variant.compiler = toolchain::find_compiler(compiler_spec(with), session.runner);
  variant.shared_flags = shared_flags(session);
  variant.own_flags = own_flags(variant, session);
  return variant;
}

void require_known_names(const Strings& settings, const Strings& names) {
  for (const auto& setting : settings) {
    if (!contains(setting, "=") || !is_in(before(setting, "="), names)) {
      throw Error("--flags takes NAME=FLAGS, and no variant is named `{}`", before(setting, "="))
          .hint(suggest_choice(before(setting, "="), names));
    }
  }
}

std::vector<Variant> with_base_twins(const std::vector<Variant>& variants, Session& session) {
  const auto& inputs = session.request.inputs;
  const auto base =
      export_base_tree(session.request.base, inputs.empty() ? "." : inputs.front(), session.runner);
  std::vector<Variant> all;
  for (const auto& variant : variants) {
    all.push_back(variant);
    all.back().name += "@" + base.revision;
    all.back().base = base;
    all.push_back(variant);
  }
  return all;
}

}  // namespace

toolchain::Flags shared_flags(const Session& session) {
  auto flags = toolchain::parse_flags(session.config.flags, Family::nvcc, session.config.folder());
  append(flags, toolchain::parse_flags(session.request.flags, Family::nvcc, fs::current_path()));
  return flags;
}

Strings requested_variants(const Request& request) {
  return request.with.empty() ? Strings{"nvcc", "clang"} : request.with;
}

std::string compiler_spec(const std::string& with) {
  return contains(with, "=") ? std::string(after(with, "=")) : with;
}

std::vector<Variant> find_variants(Session& session) {
  const auto& request = session.request;
  std::vector<Variant> variants;
  Strings names;
  for (const auto& with : requested_variants(request)) {
    variants.push_back(find_variant(with, session));
    if (is_in(variants.back().name, names)) {
      throw Error("two variants are named `{}`", variants.back().name)
          .hint("name them, as in --with old=nvcc --with new=nvcc");
    }
    names.push_back(variants.back().name);
  }
  require_known_names(request.variant_flags, names);
  return request.base.empty() ? variants : with_base_twins(variants, session);
}

VariantInfo variant_info(const Variant& variant) {
  const auto& compiler = variant.compiler;
  return {variant.name, std::string(family_name(compiler.family)), compiler.version.text(),
          compiler.toolkit.version.text(), toolchain::flag_words(variant.own_flags)};
}

toolchain::Job make_job(const Unit& source, const Variant& variant, Strings archs) {
  auto flags = source.flags;
  append(flags, variant.shared_flags);
  append(flags, variant.own_flags);
  if (variant.base) {
    for (auto& flag : flags) {
      const bool is_path = flag.row != nullptr && (flag.row->takes == toolchain::Takes::path ||
                                                   flag.row->takes == toolchain::Takes::paths);
      // What the commit lacks, such as generated headers, comes from the working tree.
      flag.value =
          is_path ? variant.base->find(flag.value).value_or(flag.value).string() : flag.value;
    }
  }
  auto options = toolchain::make_options(flags, source.written_for, variant.compiler);
  if (variant.compiler.family == Family::nvcc) {
    toolchain::add_ptxas_share(toolchain::flags_from_environment(), variant.compiler, options);
  }
  return {variant.base ? variant.base->find(source.path).value_or(source.path) : source.path,
          variant.compiler, std::move(options), std::move(archs)};
}

}  // namespace twinptx::project
