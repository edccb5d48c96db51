// libFuzzer targets, one for each parser; $TWINPTX_FUZZ chooses. An input may be refused with an
// Error. Any other exception, a crash, a sanitizer's report or a broken promise is a fault.
#include <cassert>
#include <map>
#include <tuple>

#include "binary/container.h"
#include "binary/cubin.h"
#include "binary/cubin_digests.h"
#include "binary/cubin_image.h"
#include "binary/dwarf_dump.h"
#include "binary/frame_remarks.h"
#include "binary/ptxas_log.h"
#include "crosscheck/traces/trace_compare.h"
#include "emulator/device.h"
#include "launches/launcher.h"
#include "model/selector.h"
#include "model/short_name.h"
#include "model/signature_types.h"
#include "model/symbol_name.h"
#include "model/unit_label.h"
#include "pipeline/merge/merge.h"
#include "pipeline/programs/results.h"
#include "policy/goldens/format.h"
#include "ptx/line_info.h"
#include "ptx/listing.h"
#include "report/ci/github.h"
#include "report/ci/junit.h"
#include "report/ci/markdown.h"
#include "report/ci/sarif.h"
#include "report/html/html.h"
#include "report/json/json.h"
#include "report/terminal/terminal.h"
#include "results/journal.h"
#include "results/record.h"
#include "sass/listing.h"
#include "source/directives.h"
#include "source/kernel_uses.h"
#include "source/navigation.h"
#include "source/statement_names.h"
#include "support/process.h"
#include "support/shell_words.h"
#include "toolchain/cache/cache.h"
#include "toolchain/cache/header_names.h"
#include "toolchain/cache/header_search.h"
#include "toolchain/depfile.h"
#include "toolchain/diagnostics.h"
#include "toolchain/flags/nvcc_words.h"
#include "toolchain/flags/options.h"
#include "workspace/compile_database.h"
#include "workspace/config.h"
#include "workspace/member_labels.h"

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
  const auto units = binary::find_device_code(bytes);
  workspace::label_members(units);
  for (const auto& unit : units) {
    for (const auto& code : unit.code) {
      if (const auto plain = binary::unpack(code); code.kind == binary::CodeKind::cubin) {
        binary::parse_cubin(plain);
        binary::digest_cubin(plain);
      }
    }
  }
}

void fuzz_symbol(std::string_view text) {
  const auto name = canonical_name(text).name;
  unqualified_name(name);
  short_name(name);
  DeclaredTypes types;
  signature_types(text, types);
}

void fuzz_tool_output(std::string_view text) {
  binary::parse_dwarf_dump(text, {{1, "k.cu"}});
  binary::parse_frame_remarks(text);
  toolchain::parse_depfile(text);
  toolchain::parse_version(text);
  toolchain::parse_diagnostics(text);
  toolchain::find_crash(toolchain::without_stack_dump(text));
  std::string messages(text);
  toolchain::take_search_list(messages);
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
    source::parameter_names(file, line, "k");
    source::local_declaration(file, "a", line);
  }
  source::launch_sites(files, {"k"});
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

// The input is the contents of the named files, in order, with form feeds between them.
void write_parts(const fs::path& folder, const Strings& names, std::string_view text) {
  for (const auto& name : names) {
    write_file(folder / name, before(text, "\f"));
    text = after(text, "\f");
  }
}

void fuzz_results(std::string_view text) {
  static const TempFolder folder;
  write_parts(folder.path(), {"run.json", "cases/0/case.json", "cases/0/0.npy"}, text);
  for (const auto& record : read_run(folder.path()).cases) {
    for (std::size_t index = 0; index < record.outputs.size(); ++index) {
      const OutputFile output(record, index);
    }
  }
}

void fuzz_includes(std::string_view text) {
  toolchain::sought_headers(text);
  toolchain::possible_probes(text);
  toolchain::has_computed_include(text);
  toolchain::probes_through_macro(text);
  toolchain::defines_probe(text);
  const toolchain::Roots roots({"/nonexistent/a", "/nonexistent/b"});
  std::ignore = roots.hide(roots.restore(text));
}

// The input takes the place of an entry's file, from its first byte or behind its checksum.
void fuzz_cache(std::string_view text) {
  static const TempFolder folder;
  toolchain::Cache cache(folder.path(), 1 << 20);
  const Strings parts{"output"};
  const auto make = [&] { return toolchain::Product{parts}; };
  cache.get({"key"}, make);
  const auto entry = list_folder(list_folder(folder.path()).front()).front();
  const auto whole = read_file(entry);
  write_file(entry, fmt::format("{}{}", text.starts_with('\n') ? before(whole, "\n") : "", text));
  assert(cache.get({"key"}, make) == parts);
}

// The first line is the value of an option, and the rest is a kernel's name.
void fuzz_options(std::string_view text) {
  const std::string value(before(text, "\n"));
  kernel_matches({value}, std::string(after(text, "\n")));
  compiler_matches({value}, {.name = "nvcc", .version = "13.0.88"});
  without_unit_label(value);
  pipeline::program_check("", {}, {.tolerance = value}, {}, {});
}

// The input is several stored reports, with form feeds between them.
void fuzz_reports(std::string_view text) {
  std::vector<pipeline::SavedReport> pieces;
  for (const auto piece : split(text, '\f')) {
    pieces.push_back({"shard.json", report::from_json(piece)});
  }
  const auto merged = pipeline::merge_reports(std::move(pieces), {});
  for (const auto render : {report::to_json, report::to_markdown, report::to_sarif,
                            report::to_junit, report::to_html, report::to_annotations}) {
    render(merged);
  }
  report::to_text(merged, {.all = true});
  report::to_text(merged, {.side_by_side = true});
}

void fuzz_journal(std::string_view text) {
  static const TempFolder folder;
  write_parts(folder.path(),
              {"emulator-1.json", "kernel-1", "refusals-1.json", "stop-1.json", "orders.json"},
              text);
  read_journal(folder.path());
  read_orders(folder.path());
}

// Enough for a few launches.
std::string repeating_pages(int period) {
  std::string pages(16 * trace_page_bytes, '\0');
  for (std::size_t at = 0; at < pages.size(); ++at) {
    pages[at] = static_cast<char>(at % period);
  }
  return pages;
}

// Two traces, whose pages differ in most places.
void fuzz_trace(std::string_view text) {
  static const TempFolder folder;
  write_parts(folder.path(),
              {"a/trace/launches.jsonl", "b/trace/launches.jsonl", "a/trace/opaque.json",
               "b/trace/opaque.json"},
              text);
  if (!is_file(folder / "a/trace/pages.bin")) {
    write_file(folder / "a/trace/pages.bin", repeating_pages(5));
    write_file(folder / "b/trace/pages.bin", repeating_pages(7));
  }
  ProgramTypes types;
  TraceComparison comparison(folder / "a", folder / "b", {.tolerance = ulps(1), .types = {&types}});
  while (comparison.next_difference()) {
  }
}

constexpr std::uint64_t small = 1 << 20;

emulator::Settings small_gpu() {
  return {.log_pages = true,
          .loop_limit = 50,
          .memory_limit_bytes = small,
          .shadow_limit_bytes = 64 * small,
          .heap_bytes = small,
          .stack_limit_bytes = 4096,
          .print = [](std::string_view) {}};
}

// In two blocks of two warps. Each parameter leads to memory that holds `data`.
void launch_small(emulator::Device& device, std::optional<emulator::KernelHandle> kernel,
                  std::string_view data) {
  // A runtime refuses a launch with more.
  if (!kernel || device.kernel_info(*kernel).parameter_bytes > small ||
      device.kernel_info(*kernel).shared_bytes > small) {
    return;
  }
  const auto* const memory = device.allocate(data.size() + 4096, emulator::MemoryKind::device);
  data.copy(reinterpret_cast<char*>(memory->data), data.size());
  const std::vector<emulator::Address> parameters(8, memory->address);
  device.launch({.kernel = *kernel,
                 .grid = {2, 1, 1},
                 .block = {33, 1, 1},
                 .dynamic_shared_bytes = 64,
                 .parameters = std::as_bytes(std::span(parameters))});
  device.findings();
}

void emulate(std::string ptx, std::string_view data) {
  emulator::Device device(small_gpu());
  launch_small(device, device.find_kernel(device.load_module(std::move(ptx)), "k"), data);
}

// The input is a cubin, or lines of SASS that stand for the code of seed.cu.
void fuzz_machine_code(std::string_view input) {
  constexpr std::string_view symbol = "_Z4seedPi";
  constexpr std::size_t instruction_bytes = 16;
  static const auto seed = read_file("cubin/small");
  static const auto listing = read_file("sass/small");
  static const auto count = binary::parse_cubin(seed).kernels.at(0).code.size() / instruction_bytes;
  auto text = listing;
  if (!binary::is_elf(input)) {
    auto lines = split(input, '\n');
    lines.resize(count, "EXIT ;");
    text = fmt::format("\t.section\t.text.{},\"ax\",@progbits\n", symbol);
    for (std::size_t at = 0; at < count; ++at) {
      text += fmt::format(".L_x_{}:\n/*{:04x}*/ {}\n", at, at * instruction_bytes, lines[at]);
    }
  }
  auto settings = small_gpu();
  settings.check_races = false;
  settings.tools.disassemble = [&](auto&&... /*cubin_and_symbols*/) { return text; };
  emulator::Device device(settings);
  const auto module = device.load_cubin(binary::is_elf(input) ? std::string(input) : seed);
  launch_small(device, device.find_kernel(module, symbol), "");
}

// The input is a kernel's body, a form feed, and declarations at file scope. The registers are
// those of tests/unit/emulator/kernel_run.h, and some that the probes of tests/hardware use.
void fuzz_emulator(std::string_view text) {
  constexpr std::string_view head = R"(.entry k(.param .u64 argument) {
    .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<16>, %t, %b, %out, %lane, %row, %t<20>;
    .reg .b64 %rd<8>, %w<4>, %data, %mine, %own; .shared .align 16 .b8 tile[2048];
    ld.param.u64 %data, [argument]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;
    mov.u32 %lane, %laneid; mad.wide.u32 %mine, %t, 4, %data; mad.wide.u32 %own, %t, 64, %data;
    mov.u32 %row, tile; mad.lo.u32 %row, %lane, 16, %row;)";
  emulate(fmt::format(".version 8.5 .target sm_90\n{}\n{}\n{}\n}}", after(text, "\f"), head,
                      before(text, "\f")),
          "");
}

// The input is a format, a zero byte, and from byte 64 on the arguments.
void fuzz_printf(std::string_view text) {
  emulate(R"(.version 8.5 .target sm_90
    .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
    .entry k(.param .u64 p) {
      .reg .b64 %rd; .reg .b32 %r; .reg .pred %p; .param .b64 a, b; .param .b32 r;
      add.u32 %r, %tid.x, %ctaid.x; setp.ne.u32 %p, %r, 0; @%p ret;
      ld.param.u64 %rd, [p]; st.param.b64 [a], %rd; add.u64 %rd, %rd, 64; st.param.b64 [b], %rd;
      call (r), vprintf, (a, b);
    })",
          text);
}

// The input is a stated launch, which is completed and run.
void fuzz_launch(std::string_view text) {
  static const TempFolder folder;
  write_file(folder / "k.ptx", R"(.version 8.5 .target sm_90 .address_size 64
    .entry k(.param .u64 x, .param .u64 y, .param .u32 n, .param .f32 a) {
      .reg .b32 %r<3>; .reg .b64 %rd<3>; .reg .pred %p;
      ld.param.u64 %rd1, [x]; ld.param.u64 %rd2, [y]; ld.param.u32 %r1, [n]; mov.u32 %r0, %tid.x;
      setp.ge.u32 %p, %r0, %r1; @%p ret;
      mad.wide.u32 %rd1, %r0, 4, %rd1; mad.wide.u32 %rd2, %r0, 4, %rd2;
      ld.u32 %r2, [%rd1]; st.u32 [%rd2], %r2;
    })");
  launches::carry_out({.settings = {.stated_steps = 2'000, .writes_cases = true},
                       .sides = {{"a", {folder / "k.ptx"}}},
                       .kernels = {{"k", {{"k", {"x", "y", "n", "a"}}}, {{std::string(text)}}}}});
}

const std::map<std::string, void (*)(std::string_view)> targets{
    {"ptx", fuzz_ptx},
    {"sass", [](std::string_view text) { sass::parse_disassembly(text, {"k.cu"}); }},
    {"elf", fuzz_container},
    {"archive", fuzz_container},
    {"fatbin", fuzz_container},
    {"cubin", fuzz_container},
    {"symbol", fuzz_symbol},
    {"tool-output", fuzz_tool_output},
    {"source", fuzz_source},
    {"flags", fuzz_flags},
    {"database",
     [](std::string_view text) { workspace::parse_compile_database(text, "/nonexistent/db"); }},
    {"golden", fuzz_golden},
    {"results", fuzz_results},
    {"config", [](std::string_view text) { workspace::parse_config(text, "/nonexistent/t.toml"); }},
    {"reports", fuzz_reports},
    {"options", fuzz_options},
    {"includes", fuzz_includes},
    {"cache", fuzz_cache},
    {"journal", fuzz_journal},
    {"trace", fuzz_trace},
    {"emulator", fuzz_emulator},
    {"machine-code", fuzz_machine_code},
    {"printf", fuzz_printf},
    {"launch", fuzz_launch},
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
