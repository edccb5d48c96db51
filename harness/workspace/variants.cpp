#include "workspace/variants.h"

#include <algorithm>
#include <cassert>

#include "support/error.h"
#include "support/shell_words.h"
#include "support/suggest.h"
#include "toolchain/flags/nvcc_environment.h"

namespace twinptx::workspace {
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

toolchain::Flags config_flags(const Config& config) {
  return toolchain::parse_flags(config.flags, Family::nvcc, config.folder());
}

toolchain::Flags command_line_flags(const Request& request) {
  return toolchain::parse_flags(request.flags, Family::nvcc, fs::current_path());
}

void add_own_flags(const Strings& words, const fs::path& folder, Variant& variant) {
  const auto flags = toolchain::parse_flags(words, variant.compiler.family, folder);
  append(variant.flags, flags);
  append(variant.own_flags, flags);
}

void set_flags(const Config& config, const Request& request, Variant& variant) {
  variant.flags = config_flags(config);
  if (const auto entry = config.variant_flags.find(variant.name);
      entry != config.variant_flags.end()) {
    add_own_flags(entry->second, config.folder(), variant);
  }
  append(variant.flags, command_line_flags(request));
  for (const auto& setting : request.variant_flags) {
    if (before(setting, "=") == variant.name) {
      add_own_flags(split_command(after(setting, "=")), fs::current_path(), variant);
    }
  }
}

Variant find_variant(const std::string& with, const Workspace& workspace) {
  Variant variant{.name = std::string(before(with, "=")), .has_own_name = contains(with, "=")};
  if (variant.has_own_name) {
    require_variant_name(variant.name);
  }
  variant.compiler = toolchain::find_compiler(compiler_spec(with), *workspace.runner);
  set_flags(workspace.config, workspace.request, variant);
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

std::vector<Variant> with_base_twins(const std::vector<Variant>& variants,
                                     const Workspace& workspace) {
  const auto& inputs = workspace.request.inputs;
  const auto base = export_base_tree(workspace.request.base, inputs.empty() ? "." : inputs.front(),
                                     *workspace.runner);
  std::vector<Variant> all;
  for (const auto& variant : variants) {
    all.push_back(variant);
    all.back().name += "@" + base.revision;
    all.back().base = base;
    all.push_back(variant);
  }
  return all;
}

// Whether the flags that the config has for `name` are in use, or plainly for another job.
bool has_use_for_flags(const std::string& name, const std::vector<Variant>& variants,
                       const Config& config) {
  Strings configured;
  for (const auto& with : config.with) {
    configured.emplace_back(before(with, "="));
  }
  Strings of_family;  // as "nvcc-13.0" is of "nvcc", whose flags it does not get
  for (const auto& variant : variants) {
    if (variant.name == name) {
      return true;
    }
    if (name_of(variant.compiler.family) == name && !variant.base) {
      of_family.push_back(variant.name);
    }
  }
  if (of_family.empty()) {
    return is_in(name, configured) || is_one_of(name, {"nvcc", "clang"});
  }
  return is_in(name, configured) && std::ranges::all_of(of_family, [&](const std::string& each) {
           return is_in(each, configured);
         });
}

}  // namespace

Strings idle_flag_remarks(const std::vector<Variant>& variants, const Config& config) {
  Strings remarks;
  for (const auto& [name, flags] : config.variant_flags) {
    if (!variants.empty() && !has_use_for_flags(name, variants, config)) {
      remarks.push_back(
          fmt::format("The config has flags for `{}`, which is no variant of this run.", name));
    }
  }
  return remarks;
}

toolchain::Flags shared_flags(const Workspace& workspace) {
  auto flags = config_flags(workspace.config);
  append(flags, command_line_flags(workspace.request));
  return flags;
}

Strings requested_variants(const Request& request) {
  if (request.with.empty()) {
    return {"nvcc", "clang"};
  }
  return request.with;
}

std::string compiler_spec(const std::string& with) {
  return contains(with, "=") ? std::string(after(with, "=")) : with;
}

std::vector<Variant> find_variants(const Workspace& workspace) {
  const auto& request = workspace.request;
  std::vector<Variant> variants;
  Strings names;
  for (const auto& with : requested_variants(request)) {
    variants.push_back(find_variant(with, workspace));
    if (is_in(variants.back().name, names)) {
      throw Error("two variants are named `{}`", variants.back().name)
          .hint("name them, as in --with old=nvcc --with new=nvcc");
    }
    names.push_back(variants.back().name);
  }
  require_known_names(request.variant_flags, names);
  if (!request.base.empty()) {
    return with_base_twins(variants, workspace);
  }
  return variants;
}

Variant ready_made_variant() { return {.name = std::string(prebuilt_variant)}; }

VariantInfo variant_info(const Variant& variant) {
  const auto& compiler = variant.compiler;
  return {variant.name,
          compiler.family,
          compiler.version.text(),
          compiler.toolkit.version.text(),
          toolchain::flag_words(variant.own_flags),
          variant.base
              ? variant.name.substr(0, variant.name.size() - variant.base->revision.size() - 1)
              : ""};
}

void move_paths_to_base(const BaseTree& base, toolchain::Flags& flags) {
  using toolchain::Takes;
  for (auto& flag : flags) {
    if (flag.row != nullptr &&
        (flag.row->takes == Takes::path || flag.row->takes == Takes::paths)) {
      flag.value = base.find(flag.value).value_or(flag.value);
    }
  }
}

toolchain::Job make_job(const Unit& source, const Variant& variant, Strings archs) {
  assert(source.is_source());
  auto path = source.path;
  auto flags = source.flags;
  append(flags, variant.flags);
  flags = toolchain::with_environment_flags(std::move(flags), variant.compiler.family);
  if (variant.base) {
    path = variant.base->find(path).value_or(path);
    move_paths_to_base(*variant.base, flags);
  }
  auto options = toolchain::make_options(flags, source.written_for, variant.compiler);
  append(options.compiler, variant.arguments);
  return {path, variant.compiler, std::move(options), std::move(archs), variant.keeps_paths};
}

bool has_unit(const Variant& variant, const Unit& source) {
  return !variant.base || variant.base->find(source.path);
}

std::string shown_file(const std::string& file, const std::vector<Variant>& variants) {
  if (file.empty()) {
    return file;
  }
  const auto* base = base_of(variants);
  if (base != nullptr && file.starts_with('/')) {
    if (const auto inside = path_within(file, base->copy)) {
      return fmt::format("{}:{}", base->revision, *inside);
    }
  }
  return shown_path(file);
}

fs::path file_behind(const std::string& shown, const std::vector<Variant>& variants) {
  const auto* base = base_of(variants);
  if (base != nullptr && shown.starts_with(base->revision + ":")) {
    return base->copy / shown.substr(base->revision.size() + 1);
  }
  return shown;
}

const BaseTree* base_of(const std::vector<Variant>& variants) {
  if (variants.empty() || !variants.front().base) {
    return nullptr;
  }
  return &*variants.front().base;
}

}  // namespace twinptx::workspace
