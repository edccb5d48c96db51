#include "pipeline/launches/case_file.h"

#include "source/entry_points.h"
#include "support/error.h"

namespace twinptx::pipeline {
namespace {

std::string include_lines(const fs::path& source, const fs::path& case_file) {
  const auto name = source.lexically_relative(real_path(case_file).parent_path()).string();
  if (name.find_first_of("\"\n\\") != std::string::npos) {
    throw Error("no #include can name {}", shown_path(source));
  }
  auto line = fmt::format("#include \"{}\"\n", name);
  if (!source::defines_main(source::SourceFile(read_text(source)))) {
    return line;
  }
  return fmt::format("#define main unused_main\n{}#undef main\n", line);
}

}  // namespace

void write_case_file(const fs::path& path, const std::vector<LaunchedKernel>& kernels,
                     Report& report) {
  if (is_file(path)) {
    throw Error("{} exists, and --write-case overwrites nothing", path);
  }
  const LaunchedKernel* first = nullptr;
  std::string cases;
  std::int64_t count = 0;
  for (const auto& kernel : kernels) {
    if (kernel.outcome.case_text.empty()) {
      continue;
    }
    first = first != nullptr ? first : &kernel;
    if (kernel.path != first->path) {
      throw Error("--write-case takes the kernels of one source, and here are {} and {}",
                  first->source, kernel.source)
          .hint("name one source, or choose with --kernel");
    }
    cases += kernel.outcome.case_text;
    ++count;
  }
  if (first == nullptr) {
    report.failures.push_back(
        {.message = fmt::format("{} was not written, as there is no launch for it", path),
         .hint = "it takes a source, with a kernel that C++ can name and no case launches"});
    return;
  }
  write_file(path, fmt::format("{}\n#include <twinptx/case.cuh>\n{}",
                               include_lines(first->path, path), cases));
  report.remarks.push_back(
      fmt::format("Wrote the launches of {} to {}.", count_of(count, "kernel"), path));
}

}  // namespace twinptx::pipeline
