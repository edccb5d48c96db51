#include "toolchain/cache/compile_key.h"

#include "model/working_folder.h"
#include "support/hash.h"
#include "toolchain/cache/header_search.h"
#include "toolchain/cache/installation.h"
#include "toolchain/resources.h"

namespace twinptx::toolchain {
namespace {

// A path that is far from the working folder is more likely to stay than to move with it.
std::string from_working_folder(const std::string& path) {
  constexpr int most_levels_up = 2;
  const auto here = fs::current_path();
  const auto relative = fs::path(path).lexically_relative(here);
  const auto levels_up = std::ranges::count(relative, "..");
  const bool shares_a_folder = levels_up + 1 < std::ranges::distance(here);
  if (relative.empty() || levels_up > most_levels_up || !shares_a_folder ||
      !is_plain_path(relative.native())) {
    return path;
  }
  if (relative == ".") {
    return std::string(working_folder_link);
  }
  return working_folder_link / relative;
}

// Of "-I/a", "--include-path=/a" or the "/a" behind "-isystem".
std::string option_from_working_folder(const std::string& option) {
  const auto name = before(option, "/");
  if (!is_one_of(name, {"", "-I", "--include-path=", "--system-include=", "--pre-include=",
                        "--compiler-options="})) {
    return option;
  }
  return fmt::format("{}{}", name, from_working_folder(option.substr(name.size())));
}

// The working folder is written into line information as it is, and a compiler that runs in the
// scratch folder has another.
bool can_name_working_folder() {
  return fs::current_path().native().find_first_of("\"\\\n") == std::string::npos &&
         !contains(environment_value("TMPDIR"), ",") && is_folder(working_folder_link);
}

fs::path host_compiler(const Job& job) {
  auto name = environment_value("NVCC_CCBIN");
  if (name.empty()) {
    name = "gcc";
  }
  for (const auto& option : job.options.compiler) {
    if (option.starts_with("--compiler-bindir=")) {
      name = after(option, "=");
    }
  }
  if (is_folder(name)) {
    return fs::path(name) / "gcc";
  }
  const auto folders = contains(name, "/") ? std::vector<fs::path>{""} : path_folders();
  return find_program(name, folders).value_or("");
}

// The parts of the toolkit that the compiler starts or reads, and that no depfile lists.
std::vector<fs::path> toolkit_parts(const Compiler& compiler, Goal goal) {
  const auto& [bin, root, version] = compiler.toolkit;
  std::vector<fs::path> parts{root / "nvvm/libdevice/libdevice.10.bc"};
  if (compiler.family == Family::nvcc) {
    append(parts, {bin / "nvcc", bin / "nvcc.profile", root / "nvvm/bin/cicc",
                   bin / "../nvvm/bin/cicc", bin / "cudafe++"});
  }
  if (goal == Goal::object) {
    append(parts, {bin / "ptxas", bin / "fatbinary"});
  }
  return parts;
}

// nvcc.profile adds to most of nvcc's.
Strings variable_settings(Family family) {
  std::vector names{"CCC_OVERRIDE_OPTIONS", "CLANG_NO_DEFAULT_CONFIG", "COMPILER_PATH"};
  if (family == Family::nvcc) {
    append(names, {"GCC_EXEC_PREFIX", "INCLUDES", "SYSTEM_INCLUDES", "CUDAFE_FLAGS", "NVVM_FLAGS",
                   "PTXAS_FLAGS", "OCG_FLAGS"});
  }
  Strings settings;
  for (const auto* name : names) {
    settings.push_back(fmt::format("{}={}", name, environment_value(name)));
  }
  return settings;
}

// As in `-Xclang lib.bc`. Which file such a flag means depends on the working folder.
Strings relative_file_fingerprints(const Strings& flags, Cache& cache) {
  Strings prints;
  for (const auto& flag : flags) {
    const fs::path name = flag.substr(flag.find_last_of("=@") + 1);
    if (!is_macro_option(flag) && name.is_relative() && is_file(name)) {
      prints.push_back(cache.fingerprint(fs::absolute(name)));
    }
  }
  return prints;
}

}  // namespace

Job movable_job(Job job, Goal goal) {
  // Without its folder, __FILE__ may no longer lead to the file.
  if (contains(read_file(job.source), "include __FILE__")) {
    job.keeps_paths = true;
  }
  if (goal != Goal::object || job.keeps_paths || !can_name_working_folder()) {
    return job;
  }
  job.source = from_working_folder(job.source);
  auto& options = job.options;
  std::ranges::transform(options.compiler, options.compiler.begin(), option_from_working_folder);
  for (auto* folders : {&options.include_folders, &options.system_folders}) {
    std::ranges::transform(*folders, folders->begin(), from_working_folder);
  }
  return job;
}

Roots roots_of(const Job& job, Goal goal) {
  if (job.keeps_paths) {
    return {};
  }
  if (goal == Goal::object) {
    return Roots({working_folder_link});
  }
  std::vector<fs::path> folders{job.source.parent_path()};
  append(folders, early_folders(job));
  for (const auto& file : files_named_by(job.options.compiler)) {
    folders.push_back(file.parent_path());
  }
  const auto& compiler = job.compiler;
  append(folders, {compiler.toolkit.bin.parent_path(), compiler.toolkit.root,
                   compiler.own_headers.parent_path().parent_path().parent_path()});
  append(folders, {testkit_include_folder(), kernels_include_folder(), compat_folder()});
  return Roots(folders);
}

Strings without_roots(Strings arguments, const Roots& roots) {
  for (auto& argument : arguments) {
    if (!is_macro_option(argument)) {
      argument = roots.hide(argument);
    }
  }
  return arguments;
}

Strings root_hiding_arguments(const Job& job, Goal goal, const Roots& roots) {
  if (roots.folders().empty()) {
    return {};
  }
  const bool is_nvcc = job.compiler.family == Family::nvcc;
  Strings arguments;
  for (const auto& root : roots.folders()) {
    const auto map = fmt::format("-fmacro-prefix-map={}/=", root);
    arguments.push_back(is_nvcc ? fmt::format("-Xcompiler=\"{}\"", map) : map);
  }
  // Both compilers would hash the source's real path, to tell the units of a program apart.
  const auto unit = digest(roots.hide(job.source.native()) + read_file(job.source) +
                           join(without_roots(job.options.compiler, roots), " "));
  if (!is_nvcc) {
    arguments.push_back("-cuid=" + unit);
    return arguments;
  }
  // This option of its front ends is undocumented; `nvcc --dryrun` of 12.6 to 13.2 shows it.
  arguments.push_back("-Xcicc=--orig_src_path_name," + unit);
  if (goal == Goal::object) {
    arguments.push_back("-Xcudafe=--orig_src_path_name," + unit);
  }
  // GCC would name a system header by its real path, if that is shorter.
  const auto host = real_path(host_compiler(job)).filename().string();
  const auto is_hidden = [&](const fs::path& folder) { return roots.appear_in(folder.native()); };
  if (goal == Goal::object && std::ranges::any_of(job.options.system_folders, is_hidden) &&
      (contains(host, "gcc") || contains(host, "g++"))) {
    arguments.emplace_back("-Xcompiler=-fno-canonical-system-headers");
  }
  return arguments;
}

Strings compile_key(const Job& job, Goal goal, const Roots& roots, Runner& runner) {
  const auto& compiler = job.compiler;
  Strings key{fmt::format("compilation {} {}", static_cast<int>(goal), job.keeps_paths),
              job.source,
              digest(read_file(job.source)),
              compiler.identity,
              runner.cache().fingerprint(compiler.program),
              compiler.toolkit.root,
              compiler.toolkit.version.text(),
              compiler.own_headers,
              testkit_include_folder(),
              kernels_include_folder(),
              compat_folder()};
  for (const auto& part : toolkit_parts(compiler, goal)) {
    key.push_back(runner.cache().fingerprint(part));
  }
  if (compiler.family == Family::clang) {
    append(key, clang_arguments(job, goal));
  } else {
    append(key, nvcc_goal_arguments(job, goal));
    append(key, job.options.compiler);
    key.push_back(host_compiler_fingerprint(host_compiler(job), runner));
  }
  append(key, relative_file_fingerprints(job.options.compiler, runner.cache()));
  for (const auto* variable : include_path_variables) {
    key.emplace_back(variable);
    std::ranges::copy(folders_in_variable(variable), std::back_inserter(key));
  }
  key = without_roots(std::move(key), roots);
  append(key, variable_settings(compiler.family));
  return key;
}

}  // namespace twinptx::toolchain
