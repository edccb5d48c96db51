#include "toolchain/shipped_kernels.h"

#include "toolchain/resources.h"

namespace twinptx::toolchain {

// GCC says "fatal error: NAME: No such file or directory", clang "fatal error: 'NAME' file not
// found".
bool lacks_shipped_kernel(const Outcome& outcome) {
  auto complaint = before(after(outcome.err, "fatal error: "), "\n");
  if (complaint.starts_with('\'')) {
    complaint.remove_prefix(1);
  }
  const auto name = complaint.substr(0, complaint.find_first_of(":'"));
  return outcome.status != 0 && name.starts_with("twinptx/") &&
         is_file(kernels_include_folder() / name);
}

bool has_shipped_kernels(const Job& job) {
  return is_in(kernels_include_folder(), job.options.include_folders);
}

Job with_shipped_kernels(Job job) {
  const auto folder = kernels_include_folder();
  job.options.include_folders.push_back(folder);
  if (job.compiler.family == Family::nvcc) {
    job.options.compiler.push_back(fmt::format("--include-path={}", folder));
  } else {
    append(job.options.compiler, {"-I", folder});
  }
  return job;
}

}  // namespace twinptx::toolchain
