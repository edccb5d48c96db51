#include "toolchain/link.h"

#include "support/shell_words.h"
#include "toolchain/nvcc_shell.h"
#include "toolchain/resources.h"

namespace twinptx::toolchain {
namespace {

// Octal escapes keep any name from being read as code.
std::string string_literal(std::string_view text) {
  std::string literal;
  for (const char byte : text) {
    literal += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
  }
  return '"' + literal + '"';
}

// Read by testkit/recorder.cpp.
std::string variant_stamp(const LinkJob& job) {
  return fmt::format("extern \"C\" const char* const twinptx_variant[] = {{{}, {}, {}}};\n",
                     string_literal(job.variant), string_literal(name_of(job.compiler.family)),
                     string_literal(job.compiler.version.text()));
}

// What nvcc would pass to the host's link step for this flag.
Strings link_arguments(const Flag& flag) {
  if (flag.row == nullptr) {
    return {};
  }
  if (flag.row->role == Role::host_options) {
    return split_command(flag.value);
  }
  static const std::map<std::string_view, std::string> prefixes{
      {"library", "-l"}, {"library-path", "-L"}, {"linker-options", "-Wl,"}};
  Strings arguments;
  if (const auto found = prefixes.find(before(flag.row->nvcc, " ")); found != prefixes.end()) {
    for (const auto item : split(flag.value, ',')) {
      arguments.push_back(found->second + std::string(item));
    }
  }
  return arguments;
}

// Returns the further inputs of the host link. nvcc does this for clang's objects too, and is given
// only links with plain names, because it starts its stages through a shell.
Strings device_link(const LinkJob& job, const TempFolder& scratch, Runner& runner) {
  Command command{.arguments = {job.compiler.toolkit.bin / "nvcc", "-dlink", "-Xcompiler=-fPIC",
                                "-Wno-deprecated-gpu-targets", "-o", "device.o"},
                  .directory = scratch.path(),
                  .environment = {{"TMPDIR", "."}}};
  for (const auto& arch : job.device_link_archs) {
    command.arguments.push_back(
        fmt::format("-gencode=arch=compute_{0},code=sm_{0}", after(require_plain_word(arch), "_")));
  }
  for (const auto& object : job.objects) {
    if (object.extension() != ".so") {
      const auto name =
          fmt::format("{}.{}", command.arguments.size(), object.extension() == ".a" ? "a" : "o");
      fs::create_symlink(fs::absolute(object), scratch / name);
      command.arguments.push_back(name);
    }
  }
  runner.check(command);
  return {scratch / "device.o", "-lcudadevrt"};
}

}  // namespace

void link_test_binary(const LinkJob& job, const fs::path& output, Runner& runner) {
  const TempFolder scratch;
  write_file(scratch / "variant.cpp", variant_stamp(job));
  Strings arguments{"g++", "-pthread", "-o", fs::absolute(output), scratch / "variant.cpp"};
  for (const auto& object : job.objects) {
    arguments.push_back(fs::absolute(object));
  }
  if (!job.device_link_archs.empty()) {
    append(arguments, device_link(job, scratch, runner));
  }
  for (const auto& flag : job.flags) {
    append(arguments, link_arguments(flag));
  }
  // First, or the testkit's own copy of some std::string member would pull all of it into a program
  // that has no case, which would then pass for a test binary.
  arguments.emplace_back("-lstdc++");
  append(arguments, testkit_libraries());
  // A RUNPATH, unlike an RPATH, yields to LD_LIBRARY_PATH on the machine that runs the binary.
  const auto runtime = job.compiler.toolkit.library_folder();
  append(arguments, {"-L", runtime, "-lcudart", "-Wl,--enable-new-dtags", "-Xlinker", "-rpath",
                     "-Xlinker", runtime});
  runner.check({.arguments = arguments});
}

}  // namespace twinptx::toolchain
