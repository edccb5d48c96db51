#include "toolchain/cache/installation.h"

#include <set>

#include "support/hash.h"
#include "support/shell_words.h"
#include "toolchain/flags/nvcc_environment.h"

namespace twinptx::toolchain {
namespace {

bool is_script(const fs::path& program) {
  return !MappedFile(program).bytes().starts_with("\177ELF");
}

// Distributions install nvcc as a script that ends in `exec /PATH/nvcc "$@"`. If that is its only
// way out, it stands for that program for good.
fs::path program_behind(const fs::path& program) {
  if (!is_file(program) || !is_script(program)) {
    return program;
  }
  const auto script = read_file(program);
  auto lines = split_lines(script);
  std::erase_if(lines, [](auto line) { return trim(line).empty() || line.starts_with('#'); });
  if (lines.empty() || !lines.back().starts_with("exec ") ||
      !trim(lines.back()).ends_with(" \"$@\"")) {
    return program;
  }
  auto target = replace_all(before(after(lines.back(), " "), " "), "\"", "");
  const bool has_other_way_out = std::any_of(lines.begin(), lines.end() - 1, [](auto line) {
    return contains(line, "exec ") || contains(line, "exit") || contains(line, "source ") ||
           trim(line).starts_with(". ");
  });
  if (has_other_way_out || !target.starts_with('/') || !is_file(target)) {
    return program;
  }
  return target;
}

// A script, or a link to ccache or its like.
bool is_wrapper(const fs::path& program) {
  const auto name = real_path(program).filename().string();
  const auto is_named = [&](const char* compiler) { return contains(name, compiler); };
  return std::ranges::none_of(std::array{"nvcc", "clang", "gcc", "g++"}, is_named) ||
         is_script(program);
}

// Nearly all of clang may be in these. Their links are many, and differ with the packages at hand.
std::set<fs::path> llvm_libraries(const fs::path& prefix) {
  std::set<fs::path> libraries;
  for (const auto* folder : {"lib", "lib64"}) {
    for (const auto& file : list_folder(prefix / folder)) {
      const auto name = file.filename().string();
      if ((name.starts_with("libLLVM") || name.starts_with("libclang-cpp")) &&
          contains(name, ".so")) {
        libraries.insert(real_path(file));
      }
    }
  }
  return libraries;
}

// clang reads some of these unasked. The last two folders are the usual choices of its builders.
std::vector<fs::path> clang_config_files(const fs::path& program) {
  const fs::path home = environment_value("HOME");
  std::vector<fs::path> files;
  for (const auto& folder : {real_path(program).parent_path(), program.parent_path(),
                             fs::path("/etc/clang"), home / ".config/clang"}) {
    for (const auto& file : list_folder(folder)) {
      if (file.extension() == ".cfg") {
        append(files, config_file_with_includes(file));
      }
    }
  }
  return files;
}

Strings clang_fingerprints(const fs::path& program, Cache& cache) {
  Strings prints;
  for (const auto& library : llvm_libraries(install_prefix(program))) {
    prints.push_back(cache.fingerprint(library));
  }
  for (const auto& file : clang_config_files(program)) {
    add_unique(prints, file.filename().string() + cache.fingerprint(file));
  }
  // It takes the standard library of the newest GCC.
  for (const auto& target : list_folder("/usr/lib/gcc")) {
    std::ranges::copy(list_folder(target), std::back_inserter(prints));
  }
  return prints;
}

}  // namespace

fs::path install_prefix(const fs::path& program) {
  return real_path(program).parent_path().parent_path();
}

std::string driver_fingerprint(const fs::path& program, Cache& cache) {
  const auto driver = program_behind(program);
  const auto real = real_path(driver);
  // clang goes by the name that it was started under.
  Strings prints{program.filename(), cache.fingerprint(program), cache.fingerprint(driver),
                 cache.fingerprint(real.parent_path() / "nvcc.profile")};
  if (contains(real.filename().string(), "clang")) {
    append(prints, clang_fingerprints(driver, cache));
  }
  return digest(join(prints, "\n"));
}

std::vector<fs::path> config_file_with_includes(const fs::path& file) {
  std::vector<fs::path> files{file};
  for (std::size_t at = 0; at < files.size(); ++at) {
    const auto folder = files[at].parent_path();
    const auto text = is_file(files[at]) ? read_file(files[at]) : "";
    for (auto rest = after(text, "@"); !rest.empty(); rest = after(rest, "@")) {
      const auto name = rest.substr(0, rest.find_first_of(" \t\r\n"));
      add_unique(files, real_path(folder / replace_all(name, "<CFGDIR>", ".")));
    }
  }
  return files;
}

std::string ask_compiler(const fs::path& program, const Strings& arguments, Runner& runner) {
  const auto driver = program_behind(program);
  const Roots roots({install_prefix(driver)});
  Strings key{"ask compiler", driver_fingerprint(program, runner.cache()),
              roots.hide(real_path(driver).native())};
  append(key, arguments);
  const auto ask = [&] {
    Command command{.arguments = {program}, .environment = host_compiler_environment()};
    append(command.arguments, arguments);
    const auto outcome = runner.check(command);
    return Product{.parts = {roots.hide(outcome.out + outcome.err)},
                   .reusable = !is_wrapper(driver)};
  };
  return roots.restore(runner.cache().get(key, ask).at(0));
}

std::string host_compiler_fingerprint(const fs::path& program, Runner& runner) {
  auto print = driver_fingerprint(program, runner.cache());
  if (is_file(program) && is_wrapper(program_behind(program))) {
    print += runner.run({{program, "--version"}}).out;
  }
  return print;
}

}  // namespace twinptx::toolchain
