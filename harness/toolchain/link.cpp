#include "toolchain/link.h"

#include "support/hash.h"
#include "support/shell_words.h"
#include "toolchain/cache/header_search.h"
#include "toolchain/cache/installation.h"
#include "toolchain/flags/nvcc_environment.h"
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
                  .environment = host_compiler_environment()};
  command.environment["TMPDIR"] = ".";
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

// All that follows the objects.
Strings library_arguments(const LinkJob& job) {
  Strings arguments;
  for (const auto& flag : job.flags) {
    append(arguments, link_arguments(flag));
  }
  // First, or the testkit's own copy of some std::string member would pull all of it into a program
  // that has no case, which would then pass for a test binary.
  arguments.emplace_back("-lstdc++");
  append(arguments, testkit_libraries());
  // A RUNPATH, unlike an RPATH, yields to LD_LIBRARY_PATH on the machine that runs the binary.
  const auto runtime = job.compiler.toolkit.library_folder();
  // -lcuda finds a stub there, which stands for the driver of the machine that runs the binary.
  append(arguments, {fmt::format("-L{}", runtime), fmt::format("-L{}", runtime / "stubs")});
  append(arguments,
         {"-lcudart", "-Wl,--enable-new-dtags", "-Xlinker", "-rpath", "-Xlinker", runtime});
  return arguments;
}

// Returns the linker's list of its inputs.
std::string run_linker(const LinkJob& job, const fs::path& output, const TempFolder& scratch,
                       Runner& runner) {
  write_file(scratch / "variant.cpp", variant_stamp(job));
  Strings arguments{"g++", "-pthread",           "-Wl,--trace",
                    "-o",  fs::absolute(output), scratch / "variant.cpp"};
  for (const auto& object : job.objects) {
    arguments.push_back(fs::absolute(object));
  }
  if (!job.device_link_archs.empty()) {
    append(arguments, device_link(job, scratch, runner));
  }
  append(arguments, library_arguments(job));
  return runner.check({.arguments = arguments}).out;
}

// Linkers write "/lib/a.so", "/lib/a.a(member.o)" or "-la (/lib/a.so)".
std::vector<fs::path> traced_files(std::string_view trace) {
  std::vector<fs::path> files;
  for (auto line : split_lines(trace)) {
    if (line.starts_with("trace: ")) {
      line = after(line, " ");
    }
    for (const auto name : {line, before(line, "("), before(after(line, "("), ")")}) {
      if (is_file(name)) {
        add_unique(files, name);
      }
    }
  }
  return files;
}

// Where a new library would be taken instead of one that was.
std::vector<fs::path> library_places(const Strings& arguments) {
  auto folders = folders_in_variable("LIBRARY_PATH");
  Strings names;
  for (const auto& argument : arguments) {
    if (argument.starts_with("-L")) {
      folders.emplace_back(argument.substr(2));
    } else if (argument.starts_with("-l")) {
      names.push_back(argument.substr(2));
    }
  }
  std::vector<fs::path> places;
  for (const auto& folder : folders) {
    for (const auto& name : names) {
      append(places,
             {folder / fmt::format("lib{}.so", name), folder / fmt::format("lib{}.a", name)});
    }
  }
  return places;
}

Product linked_program(const LinkJob& job, Runner& runner) {
  const TempFolder scratch;
  auto files = traced_files(run_linker(job, scratch / "program", scratch, runner));
  const bool is_understood = !files.empty();
  std::erase_if(files, [&](const fs::path& file) {
    return is_in(file, job.objects) || path_within(file, scratch.path());
  });
  const auto arguments = library_arguments(job);
  append(files, library_places(arguments));
  append(files, files_named_by(arguments));
  return {{read_file(scratch / "program")}, std::move(files), is_understood};
}

Strings link_key(const LinkJob& job, Runner& runner) {
  const auto linker = find_program("g++", path_folders()).value_or("");
  Strings key{"link", variant_stamp(job), host_compiler_fingerprint(linker, runner),
              environment_value("LIBRARY_PATH"), join(job.device_link_archs, " ")};
  if (!job.device_link_archs.empty()) {
    key.push_back(runner.cache().fingerprint(job.compiler.toolkit.bin / "nvlink"));
  }
  for (const auto& object : job.objects) {
    key.push_back(digest(read_file(object)));
  }
  append(key, library_arguments(job));
  return key;
}

}  // namespace

void link_test_binary(const LinkJob& job, const fs::path& output, Runner& runner) {
  if (!job.is_cached) {
    run_linker(job, output, TempFolder(), runner);
    return;
  }
  const auto link = [&] { return linked_program(job, runner); };
  write_file(output, runner.cache().get(link_key(job, runner), link).at(0));
  fs::permissions(output, fs::perms::owner_exec, fs::perm_options::add);
}

}  // namespace twinptx::toolchain
