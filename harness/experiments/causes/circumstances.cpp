#include "experiments/causes/circumstances.h"

namespace twinptx::experiments {
namespace {

// One inside a kernel comes first.
Location first_compiler_test(const source::SourceFiles& files,
                             const std::set<Location>& kernel_lines) {
  std::set<Location> tests;
  for (const auto& [path, file] : files) {
    for (const int line : source::compiler_tests(file)) {
      tests.insert({path, line});
    }
  }
  if (const auto test = std::ranges::find_first_of(tests, kernel_lines); test != tests.end()) {
    return *test;
  }
  return tests.empty() ? Location{} : *tests.begin();
}

// As the command line gave them.
Strings build_options(const Workspace& workspace) {
  const auto& request = workspace.request;
  Strings words;
  const auto add_each = [&](const std::string& option, const Strings& values) {
    for (const auto& value : values) {
      append(words, {option, value});
    }
  };
  if (request.with != workspace.config.with) {
    add_each("--with", request.with);
  }
  add_each("--flags", request.variant_flags);
  add_each("--arch", request.archs);
  if (!request.flags.empty()) {
    words.emplace_back("--");
    append(words, request.flags);
  }
  return words;
}

}  // namespace

void add_circumstances(const Inquiry& inquiry, const std::set<Location>& kernel_lines,
                       const Workspace& workspace, findings::Unexplained& unexplained) {
  const auto& variants = inquiry.variants;
  unexplained.compiler_test = first_compiler_test(
      read_user_files(inquiry.sources, variants.back(), inquiry.stage, workspace), kernel_lines);
  unexplained.has_other_flags = std::ranges::any_of(variants, [&](const Variant& variant) {
    return toolchain::flag_words(variant.own_flags) !=
           toolchain::flag_words(variants.front().own_flags);
  });
  unexplained.inputs = workspace.request.inputs;
  unexplained.options = build_options(workspace);
}

}  // namespace twinptx::experiments
