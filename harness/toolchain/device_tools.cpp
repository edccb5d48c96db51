#include "toolchain/device_tools.h"

#include <span>

#include "support/hash.h"

namespace twinptx::toolchain {
namespace {

// Runs a tool in a scratch folder that holds `inputs` as in0, in1 and so on. Returns what it wrote
// to "out", or else to its standard output, and what it wrote to its standard error. `library` is
// a file that it finds by itself.
Strings run_tool(const Strings& arguments, const std::vector<std::string_view>& inputs,
                 std::string_view extension, Runner& runner, const fs::path& library = {}) {
  const fs::path tool = arguments.at(0);
  const Roots roots({library.parent_path()});
  Strings key{tool.filename(), runner.cache().fingerprint(tool),
              runner.cache().fingerprint(library)};
  for (const auto& argument : std::span(arguments).subspan(1)) {
    key.push_back(roots.hide(argument));
  }
  std::ranges::transform(inputs, std::back_inserter(key), digest);
  return runner.cache().get(key, [&] {
    const TempFolder scratch;
    Command command{.arguments = arguments, .directory = scratch.path()};
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      command.arguments.push_back(fmt::format("in{}{}", at, extension));
      write_file(scratch / command.arguments.back(), inputs[at]);
    }
    auto outcome = runner.check(command);
    auto output = std::move(outcome.out);
    if (is_file(scratch / "out")) {
      output = read_file(scratch / "out");
    }
    if (output.empty()) {
      throw Error("{} wrote no output, yet reported success", arguments[0]);
    }
    return Product{{std::move(output), std::move(outcome.err)},
                   files_named_by({arguments.begin() + 1, arguments.end()})};
  });
}

fs::path require_tool(const std::string& name, const Toolkit* toolkit, std::string_view package) {
  if (const auto tool = find_tool(name, toolkit)) {
    return *tool;
  }
  throw Error("{} was not found", name)
      .hint(fmt::format("install {}, or run scripts/setup", package));
}

}  // namespace

Strings supported_architectures(const Toolkit& toolkit, Runner& runner) {
  const auto help =
      run_tool({require_tool("ptxas", &toolkit, "the CUDA toolkit"), "--help"}, {}, "", runner)[0];
  Strings archs;
  for (auto rest = after(help, "'sm_"); !rest.empty(); rest = after(rest, "'sm_")) {
    add_unique(archs, fmt::format("sm_{}", before(rest, "'")));
  }
  if (archs.empty()) {
    throw Error("the ptxas of CUDA {} lists its architectures in a form that is not understood",
                toolkit.version.text());
  }
  std::ranges::stable_sort(
      archs, {}, [](const std::string& arch) { return leading_integer(after(arch, "_")); });
  return archs;
}

Strings architectures_meant_by(const std::string& name, const Toolkit& toolkit, Runner& runner) {
  if (!is_one_of(name, {"all", "all-major"})) {
    return {name};
  }
  auto archs = supported_architectures(toolkit, runner);
  std::erase_if(archs, [&, oldest = archs.at(0)](const std::string& each) {
    return !is_digit(each.back()) || (name == "all-major" && each.back() != '0' && each != oldest);
  });
  return archs;
}

Image assemble(std::string_view ptx, const Toolkit& toolkit, const std::string& arch,
               const Strings& flags, Runner& runner) {
  Strings arguments{require_tool("ptxas", &toolkit, "the CUDA toolkit"), "-v", "-arch=" + arch,
                    "-o", "out"};
  append(arguments, flags);
  try {
    auto parts = run_tool(arguments, {ptx}, ".ptx", runner);
    return {.cubin = std::move(parts[0]), .ptxas_log = std::move(parts[1])};
  } catch (const Error& error) {
    if (contains(error.what(), "Unsupported .version")) {
      throw Error(error).hint(
          "this PTX needs a newer CUDA toolkit: name it, as in --with nvcc-13.2");
    }
    if (contains(error.what(), "Unresolved extern function")) {
      throw Error(error).hint("if another file defines it, pass both files and -- -rdc=true");
    }
    throw;
  }
}

std::string link_cubins(const std::vector<std::string_view>& cubins, const Toolkit& toolkit,
                        const std::string& arch, Runner& runner) {
  Strings arguments{require_tool("nvlink", &toolkit, "the CUDA toolkit"), "-arch=" + arch, "-o",
                    "out"};
  const auto device_runtime = toolkit.library_folder() / "libcudadevrt.a";
  if (is_file(device_runtime)) {
    append(arguments,
           {"-cpu-arch=X86_64", fmt::format("-L{}", toolkit.library_folder()), "-lcudadevrt"});
  }
  return run_tool(arguments, cubins, ".cubin", runner, device_runtime)[0];
}

bool is_refusal_of_nvlink(const Error& error) { return contains(error.what(), "nvlink error"); }

std::string disassemble(std::string_view cubin, const std::vector<std::size_t>& symbols,
                        const fs::path& nvdisasm, Runner& runner, bool with_calls) {
  const Strings arguments{nvdisasm, "-c", with_calls ? "-gi" : "-g", "-fun", join(symbols, ",")};
  return run_tool(arguments, {cubin}, ".cubin", runner)[0];
}

std::string disassemble_to_run(std::string_view cubin, const std::vector<std::size_t>& symbols,
                               const fs::path& nvdisasm, Runner& runner) {
  const Strings arguments{nvdisasm, "-c", "-gi", "-ndf", "-fun", join(symbols, ",")};
  return run_tool(arguments, {cubin}, ".cubin", runner)[0];
}

std::string disassemble_raw(std::string_view code, std::string_view arch, const fs::path& nvdisasm,
                            Runner& runner) {
  const Strings arguments{nvdisasm, "-ndf", "-b", fmt::format("SM{}", after(arch, "_"))};
  return run_tool(arguments, {code}, ".bin", runner)[0];
}

std::string dump_dwarf(std::string_view assembly, Runner& runner) {
  const auto object =
      run_tool({require_tool("as", nullptr, "binutils"), "-o", "out"}, {assembly}, ".s", runner)[0];
  return run_tool({require_tool("readelf", nullptr, "binutils"), "--debug-dump=info", "--wide"},
                  {object}, ".o", runner)[0];
}

}  // namespace twinptx::toolchain
