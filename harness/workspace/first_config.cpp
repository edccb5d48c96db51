#include "workspace/first_config.h"

#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/shell_words.h"
#include "workspace/plan.h"

namespace twinptx::workspace {
namespace {

constexpr std::string_view config_template =
    R"(# What `twinptx check` holds this project to. Commit it together with ptx-golden/.
# Paths are relative to this file.

# Sources, folders of them, or a compile database, which brings each file's own flags.
{}

# The variants. An entry may be nvcc-12.6, clang-23, a path, or NAME=COMPILER.
{}

# Without this, the compile database's architectures, or else sm_90.
{}

# For every variant, in nvcc's spelling.
{}

# Only these kernels.
{}

{}
# A rule's severity: error, warning, note or off. `twinptx explain` lists the rules.
# [rules]
# narrow-access = "error"

# A finding that is meant to be there. In the source: // twinptx: waive RULE: REASON
# [[waiver]]
# rule = "local-memory"
# kernel = "trace_rays"
# reason = "the traversal stack is indexed at run time"

# Limits. In the source: // twinptx: assert no-local-memory, registers <= 128
# [[budget]]
# kernel = "gemm*"
# registers = 128
)";

// A JSON list of strings is a TOML one too.
std::string setting(std::string_view key, const Strings& values, const Strings& example) {
  if (values.empty()) {
    return fmt::format("# {} = {}", key, nlohmann::json(example).dump());
  }
  return fmt::format("{} = {}", key, nlohmann::json(values).dump());
}

std::string variant_flags_section(const Strings& settings) {
  std::map<std::string, Strings> flags;
  for (const auto& each : settings) {
    append(flags[std::string(before(each, "="))], split_command(after(each, "=")));
  }
  std::string text = "# For one variant, in its own spelling.\n";
  if (flags.empty()) {
    return text + "# [variant_flags]\n# clang = \"-mllvm -unroll-threshold=3000\"\n";
  }
  text += "[variant_flags]\n";
  for (const auto& [name, words] : flags) {
    text += setting(nlohmann::json(name).dump(), words, {}) + "\n";
  }
  return text;
}

Strings first_sources(const Strings& inputs) {
  Strings sources;
  for (const auto& input : inputs) {
    sources.push_back(absolute_input(input).lexically_relative(fs::current_path()));
  }
  for (const auto* folder : {".", "build"}) {
    if (sources.empty() && database_of(folder)) {
      sources.push_back((fs::path(folder) / "compile_commands.json").lexically_normal());
    }
  }
  return sources.empty() ? Strings{"."} : sources;
}

}  // namespace

void write_first_config(const Request& request) {
  if (fs::exists("twinptx.toml")) {
    throw Error("there is a twinptx.toml here already")
        .hint("edit it and run `twinptx check --update`, or delete it to start again");
  }
  const auto sources = first_sources(request.inputs);
  // A wrong input, compiler or architecture leaves no config behind.
  require_readable(make_plan(sources, open_workspace(request)).inputs);
  write_file("twinptx.toml",
             fmt::format(config_template, setting("sources", sources, {}),
                         setting("with", request.with, {"nvcc", "clang"}),
                         setting("arch", request.archs, {"sm_80", "sm_90"}),
                         setting("flags", request.flags, {"-Iinclude", "-std=c++17"}),
                         setting("kernel", request.kernels, {"gemm*"}),
                         variant_flags_section(request.variant_flags)));
}

}  // namespace twinptx::workspace
