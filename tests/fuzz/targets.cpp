// libFuzzer targets, one for each parser; $TWINPTX_FUZZ chooses. An input may be refused with an
// Error. Any other exception, a crash, a sanitizer's report or a broken promise is a fault.
#include <cassert>
#include <map>

#include "binary/container.h"
#include "binary/cubin.h"
#include "binary/dwarf_dump.h"
#include "binary/frame_remarks.h"
#include "binary/ptxas_log.h"
#include "model/symbol_name.h"
#include "policy/goldens/format.h"
#include "ptx/line_info.h"
#include "ptx/listing.h"
#include "results/record.h"
#include "sass/listing.h"
#include "source/directives.h"
#include "source/navigation.h"
#include "source/statement_names.h"
#include "support/process.h"
#include "support/shell_words.h"
#include "toolchain/depfile.h"
#include "toolchain/nvcc_words.h"
#include "toolchain/options.h"
#include "workspace/compile_database.h"

namespace twinptx {
namespace {

void fuzz_ptx(std::string_view text) {
  const auto module = ptx::parse_module(text);
  for (const auto& function : module.functions) {
    if (!function.body.empty()) {
      ptx::make_listing(ptx::load_kernel(module, function, {"/usr"}), ptx::Numbering::canonical);
    }
  }
  ptx::without_line_info(text);
  ptx::debug_assembly(module);
  ptx::with_user_lines(module, {"/usr"});
}

// ELF, archive, fatbin and cubin differ only in their seeds.
void fuzz_container(std::string_view bytes) {
  for (const auto& unit : binary::find_device_code(bytes)) {
    for (const auto& code : unit.code) {
      if (const auto plain = binary::unpack(code); code.kind == binary::CodeKind::cubin) {
        binary::parse_cubin(plain);
      }
    }
  }
}

void fuzz_tool_output(std::string_view text) {
  binary::parse_dwarf_dump(text, {{1, "k.cu"}});
  binary::parse_frame_remarks(text);
  toolchain::parse_depfile(text);
  binary::parse_ptxas_log(text);
}

void fuzz_source(std::string_view text) {
  constexpr int most_lines = 30;
  source::SourceFiles files;
  const auto& file = files.try_emplace("k.cu", std::string(text)).first->second;
  // With a header, none is sought among this machine's files.
  const source::BuildContext context{.headers = {"/nonexistent/k.h"}};
  source::ExtentFinder extents(file, "k.cu", context);
  for (int line = 1; line <= std::min(file.line_count(), most_lines); ++line) {
    const auto extent = extents.covered_by({.line = line});
    assert(extent.first_line <= extent.last_line);
    source::names_at(files, {"k.cu", line});
    source::function_end(file, line);
    source::kernel_head(file, line);
    source::local_declaration(file, "a", line);
  }
  source::parse_directives(text, "k.cu", context);
}

void fuzz_flags(std::string_view text) {
  using toolchain::Family;
  const auto words =
      text.starts_with(' ') ? toolchain::split_options_file(text) : split_command(text);
  assert(split_command(quote_command(words)) == words);
  for (const auto spelling : {Family::nvcc, Family::clang}) {
    const auto flags = toolchain::parse_flags(words, spelling, "/nonexistent");
    toolchain::flag_architectures(flags);
    for (const auto family : {Family::nvcc, Family::clang}) {
      toolchain::make_options(flags, spelling, {.family = family, .version = {22}});
    }
  }
}

void fuzz_golden(std::string_view text) {
  golden::Golden parsed;
  if (text.starts_with('#')) {
    golden::parse_facts(text, parsed);
  } else {
    golden::parse_listings(text, parsed);
  }
}

// The input is run.json, case.json and an output's .npy file, with a form feed between them.
void fuzz_results(std::string_view text) {
  static const TempFolder folder;
  const auto files = case_folder(folder.path(), 0);
  write_file(folder / "run.json", before(text, "\f"));
  write_file(files / "case.json", before(after(text, "\f"), "\f"));
  write_file(files / "0.npy", after(after(text, "\f"), "\f"));
  for (const auto& record : read_run(folder.path()).cases) {
    for (std::size_t index = 0; index < record.outputs.size(); ++index) {
      const OutputFile output(record, index);
    }
  }
}

const std::map<std::string, void (*)(std::string_view)> targets{
    {"ptx", fuzz_ptx},
    {"sass", [](std::string_view text) { sass::parse_disassembly(text, {"k.cu"}); }},
    {"elf", fuzz_container},
    {"archive", fuzz_container},
    {"fatbin", fuzz_container},
    {"cubin", fuzz_container},
    {"symbol", [](std::string_view text) { unqualified_name(canonical_name(text).name); }},
    {"tool-output", fuzz_tool_output},
    {"source", fuzz_source},
    {"flags", fuzz_flags},
    {"database",
     [](std::string_view text) { workspace::parse_compile_database(text, "/nonexistent/db"); }},
    {"golden", fuzz_golden},
    {"results", fuzz_results},
};

}  // namespace
}  // namespace twinptx

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = twinptx::targets.at(twinptx::environment_value("TWINPTX_FUZZ"));
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const twinptx::Error&) {
    return 0;
  }
  return 0;
}
