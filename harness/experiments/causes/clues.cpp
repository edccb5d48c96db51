#include "experiments/causes/clues.h"

#include "model/findings/undefined_behaviour.h"
#include "source/declarations.h"

namespace twinptx::experiments {
namespace {

struct WarningKind {
  std::string_view option;
  Cause cause;
  bool is_certain = true;
};

// nvcc's have numbers.
constexpr WarningKind warning_kinds[] = {
    {"-Wuninitialized", Cause::uninitialized_local},
    {"-Wsometimes-uninitialized", Cause::uninitialized_local},
    {"-Wconditional-uninitialized", Cause::uninitialized_local, false},
    {"-Wuninitialized-const-reference", Cause::uninitialized_local, false},
    {"#549-D", Cause::uninitialized_local, false},
    {"-Wundefined-reinterpret-cast", Cause::strict_aliasing, false},
    {"-Wunsequenced", Cause::unsequenced},
    {"-Wreturn-stack-address", Cause::dangling_local},
    {"-Wdangling", Cause::dangling_local},
    {"#1056-D", Cause::dangling_local},
};

// These are about style, and change no result.
bool is_harmless(const toolchain::Diagnostic& warning) {
  return warning.option.starts_with("-Wunused") ||
         is_one_of(warning.option, {"-Wunknown-pragmas", "-Wpass-failed", "#177-D", "#550-D"});
}

Warning classify(std::string_view compiler, toolchain::Diagnostic diagnostic) {
  Warning warning{std::string(compiler), std::move(diagnostic)};
  const auto* const kind =
      std::ranges::find(warning_kinds, warning.diagnostic.option, &WarningKind::option);
  if (kind != std::end(warning_kinds)) {
    warning.cause = kind->cause;
    warning.is_certain = kind->is_certain;
  }
  return warning;
}

std::vector<source::SuspectCode> suspects_in(const source::CodeTree& tree,
                                             const source::Functions& functions, Cause cause) {
  switch (cause) {
    case Cause::strict_aliasing:
      return source::type_punning_casts(tree, functions);
    case Cause::uninitialized_local:
      return source::unset_locals(tree, functions);
    case Cause::restrict_overlap:
      return source::restricted_pointers(tree, functions);
    default:
      return {};
  }
}

}  // namespace

Location Warning::place() const {
  for (const auto& note : diagnostic.notes) {
    if (note.text == "uninitialized use occurs here") {
      return note.location;
    }
  }
  return diagnostic.location;
}

std::string Warning::variable() const {
  const auto* const quote = compiler == "clang" ? "'" : "\"";
  return std::string(before(after(diagnostic.text, quote), quote));
}

std::string Warning::text() const {
  return findings::warning_text(compiler, diagnostic.location, diagnostic.text);
}

Location real_location(const Location& location) {
  return location.file.empty() ? location : Location{real_path(location.file), location.line};
}

source::SourceFiles read_user_files(const Sources& sources, const workspace::Variant& variant,
                                    pipeline::Stage stage, const workspace::Workspace& workspace) {
  source::SourceFiles files;
  for (const auto& unit : sources.units) {
    auto built = pipeline::evaluate(unit, variant, {sources.arch}, stage, workspace);
    built.system_folders = toolchain::system_folders(built.job);
    for (const auto& path : pipeline::user_headers(built)) {
      if (const auto real = real_path(path); is_file(real) && !files.contains(real)) {
        files.try_emplace(real, read_text(real));
      }
    }
  }
  return files;
}

const std::deque<source::CodeTree>& Clues::trees() {
  if (trees_) {
    return *trees_;
  }
  auto& trees = trees_.emplace(sources_.units.size());
  workspace_.pool().parallel_for(trees.size(), [&](std::size_t at) {
    const auto job = make_job(sources_.units[at], reader_, {sources_.arch});
    if (source::libclang_in_use(*workspace_.runner)) {
      trees[at] = source::read_code_tree(job, kernels_, *workspace_.runner);
    }
  });
  return trees;
}

std::set<Location> Clues::lines_of(const Strings& kernels) {
  std::set<Location> lines;
  for (const auto& tree : trees()) {
    lines.merge(source::lines_of(tree, functions_run_by(tree, kernels)));
  }
  return lines;
}

std::set<Location> Clues::lines_behind(const Strings& kernels, const Location& place,
                                       source::LinePart part) {
  std::set<Location> lines;
  for (const auto& tree : trees()) {
    lines.merge(
        source::lines_behind(tree, functions_run_by(tree, kernels), real_location(place), part));
  }
  return lines;
}

std::vector<source::SuspectCode> Clues::suspects(const Strings& kernels, Cause cause) {
  std::vector<source::SuspectCode> found;
  for (const auto& tree : trees()) {
    append(found, suspects_in(tree, functions_run_by(tree, kernels), cause));
  }
  return found;
}

std::vector<Warning> Clues::warnings_of(const workspace::Variant& variant) {
  Strings messages(sources_.units.size());
  workspace_.pool().parallel_for(messages.size(), [&](std::size_t at) {
    messages[at] = toolchain::compile_warnings(
        make_job(sources_.units[at], variant, {sources_.arch}), *workspace_.runner);
  });
  std::vector<Warning> warnings;
  for (auto& diagnostic : toolchain::parse_diagnostics(join(messages, "\n"))) {
    if (!is_harmless(diagnostic)) {
      warnings.push_back(classify(name_of(variant.compiler.family), std::move(diagnostic)));
    }
  }
  return warnings;
}

}  // namespace twinptx::experiments
