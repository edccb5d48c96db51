#include "toolchain/flags/flag_table.h"

#include <map>

#include "support/text.h"

namespace twinptx::toolchain {
namespace {

using enum Takes;
using enum Role;

// A flag in clang's spelling takes the first row whose `clang` column it matches. Rows that only
// differ in name list several pairs of names, with '|' between them.
// clang-format off
constexpr FlagRow rows[] = {
  // Preprocessor and language.
  {"define-macro D", list, translated, "-D{}"},
  {"undefine-macro U", list, translated, "-U{}"},
  {"include-path I", paths, translated, "-I{}"},
  {"system-include isystem", paths, translated, "-isystem {}"},
  {"", path, unsupported, "-include-pch {}"},
  {"pre-include include", paths, translated, "-include {}"},
  {"include-path I", paths, translated, "-iquote {}"},
  {"system-include isystem", paths, translated, "-idirafter {}"},
  {"std std", value, translated, "-std={}"},
  {"ftemplate-depth ftemplate-depth", value, translated, "-ftemplate-depth={}"},
  {"no-exceptions noeh", nothing, translated, "-fno-exceptions"},
  // clang 22's driver drops its own flag for CUDA, and nothing defines the macro.
  {"default-stream default-stream", value, translated,
   "-Xclang -fgpu-default-stream=per-thread -DCUDA_API_PER_THREAD_DEFAULT_STREAM=1", "per-thread"},
  {"default-stream default-stream", value, translated, "-fgpu-default-stream=per-thread", "per-thread"},
  {"default-stream default-stream", value},
  {"extended-lambda extended-lambda|expt-extended-lambda expt-extended-lambda|"
   "expt-relaxed-constexpr expt-relaxed-constexpr|allow-unsupported-compiler allow-unsupported-compiler|"
   "no-host-device-initializer-list nohdinitlist|no-host-device-move-forward nohdmoveforward|"
   "forward-unknown-to-host-compiler forward-unknown-to-host-compiler|m64 m64"},
  {"compiler-bindir ccbin", program},
  {"static-global-template-stub static-global-template-stub|machine m|"
   "device-entity-has-hidden-visibility device-entity-has-hidden-visibility", value},
  // nvcc's -O is for host code; it optimises device code regardless.
  {"optimize O", value},

  // Floating point. Never clang's -ffast-math: it deletes tests for NaN.
  {"fmad fmad", value, translated, "-ffp-contract=off", "false", "--fmad=false"},
  {"fmad fmad", value, translated, "-ffp-contract=fast", "true"},
  {"ftz ftz", value, translated, "-fgpu-flush-denormals-to-zero", "true"},
  {"ftz ftz", value, translated, "-fcuda-flush-denormals-to-zero", "true"},
  {"ftz ftz", value, translated, "-fno-gpu-flush-denormals-to-zero", "false"},
  {"prec-sqrt prec-sqrt", value, translated, "-mllvm -nvvm-reflect-add=__CUDA_PREC_SQRT=1", "true", "", 21},
  {"prec-sqrt prec-sqrt", value, translated, "", "false"},
  {"prec-div prec-div", value, translated, "-mllvm -nvptx-prec-divf32=1", "false"},
  {"prec-div prec-div", value, translated, "", "true"},
  {"use_fast_math use_fast_math", nothing, translated,
   "-fgpu-flush-denormals-to-zero -fgpu-approx-transcendentals -fapprox-func"},

  // Device code.
  {"maxrregcount maxrregcount", value, translated, "", "", "--maxrregcount={}"},
  {"relocatable-device-code rdc", value, translated, "-fgpu-rdc", "true", "--compile-only"},
  {"relocatable-device-code rdc", value, translated, "-fcuda-rdc", "true", "--compile-only"},
  {"relocatable-device-code rdc", value, translated, "-fno-gpu-rdc", "false"},
  {"device-debug G", nothing, untranslatable, "", "", "--device-debug --dont-merge-basicblocks --return-at-end"},
  {"restrict restrict|extra-device-vectorization extra-device-vectorization|"
   "keep-device-functions keep-device-functions|no-align-double no-align-double|"
   "relocatable-ptx reloc-ptx|dont-use-profile noprof|forward-unknown-opts forward-unknown-opts|"
   "skip-ptx-semantics-check skip-ptx-semantics-check", nothing, untranslatable},
  {"compile-as-tools-patch astoolspatch", nothing, untranslatable, "", "", "-astoolspatch"},
  {"extensible-whole-program ewp", nothing, untranslatable, "", "", "--extensible-whole-program"},
  {"Ofast-compile Ofc", value, untranslatable, "", "", "--Ofast-compile={}"},
  {"device-stack-protector device-stack-protector", value, untranslatable, "", "", "--device-stack-protector={}"},
  {"sanitize sanitize|fdevice-sanitize fdevice-sanitize", value, untranslatable, "", "", "-sanitize={}"},
  {"entries e", value, untranslatable, "", "", "--entry={}"},
  {"dopt dopt|jump-table-density jtd|split-compile split-compile|target-directory target-dir|"
   "split-compile-extended split-compile-extended|libdevice-directory ldir|"
   "Xcicc Xcicc|Xcudafe Xcudafe", value, untranslatable},
  {"dlink-time-opt dlto|lto lto|gen-opt-lto gen-opt-lto|ltoir ltoir|optix-ir optix-ir", nothing, unsupported},
  {"", nothing, unsupported, "-foffload-lto"},
  {"", value, unsupported, "-foffload-lto={}"},
  {"", value, untranslatable, "-mllvm {}"},
  {"", value, untranslatable, "-Xclang {}"},
  {"", value, untranslatable, "-Xarch_device {}"},
  {"", value, untranslatable, "-target {}"},
  {"", path, untranslatable, "--sysroot {}"},
  {"", path, untranslatable, "-isysroot {}"},
  {"", path, untranslatable, "-imacros {}"},
  {"", path, untranslatable, "-resource-dir {}"},
  {"", path, untranslatable, "-B{}"},

  {"gpu-architecture arch", value, architecture, "--cuda-gpu-arch={}"},
  {"gpu-architecture arch", value, architecture, "--offload-arch={}"},
  {"gpu-code code|generate-code gencode", value, architecture},
  {"compiler-options Xcompiler", list, host_options, "-Xarch_host {}"},
  {"ptxas-options Xptxas", list, ptxas_options, "-Xcuda-ptxas {}"},
  {"options-file optf", paths, options_file},

  // Outputs, linking and diagnostics.
  {"output-file o", value, ignored, "-o {}"},
  {"x x", value, ignored, "-x {}"},
  {"dependency-output MF", value, ignored, "-MF {}"},
  {"dependency-target-name MT", value, ignored, "-MT {}"},
  {"library l", value, ignored, "-l{}"},
  {"library-path L", value, ignored, "-L{}"},
  {"linker-options Xlinker", value, ignored, "-Xlinker {}"},
  {"", value, ignored, "-MQ {}"},
  {"", value, ignored, "-MJ {}"},
  {"", value, ignored, "--cuda-path={}"},
  {"", value, ignored, "--ptxas-path={}"},
  // These would take back the architecture that twinptx asks for.
  {"", value, ignored, "--no-cuda-gpu-arch={}"},
  {"", value, ignored, "--no-offload-arch={}"},
  {"", value, ignored, "--cuda-include-ptx={}"},
  {"", value, ignored, "--no-cuda-include-ptx={}"},
  {"", value, ignored, "-Xcuda-fatbinary {}"},
  {"", value, ignored, "--serialize-diagnostics {}"},
  {"", nothing, ignored, "--cuda-device-only"},
  {"", nothing, ignored, "--cuda-host-only"},
  {"", nothing, ignored, "--cuda-compile-host-device"},
  {"", nothing, ignored, "--offload-device-only"},
  {"", nothing, ignored, "--offload-host-only"},
  {"", nothing, ignored, "--offload-compress"},
  {"", nothing, ignored, "-Qunused-arguments"},
  {"", nothing, ignored, "-emit-llvm"},
  {"", nothing, ignored, "-fsyntax-only"},
  {"", nothing, ignored, "--no-cuda-version-check"},
  {"", nothing, ignored, "--offload-new-driver"},
  {"", nothing, ignored, "--no-offload-new-driver"},
  {"", nothing, ignored, "-S"},
  {"compile c|cubin cubin|ptx ptx|fatbin fatbin|device-w dw|link link|lib lib|shared shared|run run|"
   "generate-dependencies-with-compile MD|generate-nonsystem-dependencies-with-compile MMD|"
   "generate-dependency-targets MP|generate-line-info lineinfo|debug g|profile pg|source-in-ptx src-in-ptx|"
   "keep keep|save-temps save-temps|objdir-as-tempdir objtemp|verbose v|verbose2 v2|resource-usage res-usage|"
   "disable-warnings w|no-compress no-compress|no-device-link nodlink|jobserver jobserver|"
   "display-error-number err-no|no-display-error-number no-err-no|"
   "cuda cuda|preprocess E|generate-dependencies M|generate-nonsystem-dependencies MM|"
   "device-link dlink|dryrun dryrun|clean-targets clean|fdevice-syntax-only fdevice-syntax-only|"
   "relocatable-link r|host-relocatable-link host-relocatable-link|augment-host-linker-script aug-hls|"
   "use-local-env use-local-env|force-cl-env-setup force-cl-env-setup|"
   "forward-unknown-to-host-linker forward-unknown-to-host-linker", nothing, ignored},
  {"output-directory odir|keep-dir keep-dir|cudart cudart|cudadevrt cudadevrt|threads t|time time|"
   "compress-mode compress-mode|Werror Werror|diag-error diag-error|diag-suppress diag-suppress|"
   "diag-warn diag-warn|Xfatbin Xfatbin|nvlink-options Xnvlink|archive-options Xarchive|"
   "optimization-info opt-info|ftemplate-backtrace-limit ftemplate-backtrace-limit|"
   "fdevice-time-trace fdevice-time-trace|run-args run-args|host-linker-script hls|qpp-config qpp-config|"
   "input-drive-prefix idp|dependency-drive-prefix ddp|drive-prefix dp|"
   "brief-diagnostics brief-diag|frandom-seed frandom-seed|archiver-binary arbin", value, ignored},
};
// clang-format on

struct HostPrefix {
  std::string_view prefix;
  HostEffect effect;
};

constexpr HostPrefix host_prefixes[] = {
    {"-Wp,", HostEffect::unknown},
    {"-gcc-toolchain", HostEffect::unknown},
    {"-W", HostEffect::none},
    {"-pedantic", HostEffect::none},
    {"-g", HostEffect::none},
    {"-pipe", HostEffect::none},
    {"-rdynamic", HostEffect::none},
    {"-fdiagnostics-", HostEffect::none},
    {"-fcolor-diagnostics", HostEffect::none},
    {"-fmessage-length", HostEffect::none},
    {"-fdebug-prefix-map", HostEffect::none},
    {"-ffile-prefix-map", HostEffect::none},
    {"-fno-color-diagnostics", HostEffect::none},
    {"-fmax-errors", HostEffect::none},
    {"-ferror-limit", HostEffect::none},
    {"-O", HostEffect::host_code},
    {"-m", HostEffect::host_code},
    {"-fPI", HostEffect::host_code},
    {"-fpi", HostEffect::host_code},
    {"-fstack-", HostEffect::host_code},
    {"-fcf-protection", HostEffect::host_code},
    {"-fno-omit-frame-pointer", HostEffect::host_code},
    {"-ffunction-sections", HostEffect::host_code},
    {"-fdata-sections", HostEffect::host_code},
    {"-fvisibility", HostEffect::host_code},
    {"-fno-strict-aliasing", HostEffect::host_code},
    {"--param", HostEffect::host_code},
    {"-std=", HostEffect::language},
    {"-pthread", HostEffect::language},
    {"-fexceptions", HostEffect::language},
    {"-fno-exceptions", HostEffect::language},
    {"-fno-rtti", HostEffect::language},
    {"-fsigned-char", HostEffect::language},
    {"-funsigned-char", HostEffect::language},
    {"-D", HostEffect::language},
    {"-U", HostEffect::language},
    {"-I", HostEffect::language},
};

// Rows of one name keep the table's order.
std::multimap<std::string_view, const FlagRow*> index_rows() {
  std::multimap<std::string_view, const FlagRow*> index;
  for (const auto& row : rows) {
    for (const auto names : split(row.nvcc, '|')) {
      index.emplace(before(names, " "), &row);
      index.emplace(after(names, " "), &row);
    }
  }
  index.erase("");
  return index;
}

const FlagRow* find_row(std::string_view name, std::optional<std::string_view> value) {
  static const auto index = index_rows();
  for (auto [entry, end] = index.equal_range(name); entry != end; ++entry) {
    if (const auto only = entry->second->only_value; !value || only.empty() || only == value) {
      return entry->second;
    }
  }
  return nullptr;
}

}  // namespace

std::span<const FlagRow> flag_table() { return rows; }

const FlagRow* find_nvcc_flag(std::string_view name) { return find_row(name, std::nullopt); }

const FlagRow* find_nvcc_flag(std::string_view name, std::string_view value) {
  return find_row(name, value);
}

HostEffect host_effect(std::string_view flag) {
  const auto* row = std::ranges::find_if(
      host_prefixes, [&](const HostPrefix& r) { return flag.starts_with(r.prefix); });
  return row == std::end(host_prefixes) ? HostEffect::unknown : row->effect;
}

bool host_flag_takes_word(std::string_view flag) {
  return is_one_of(flag, {"-D",
                          "-U",
                          "-I",
                          "-isystem",
                          "-iquote",
                          "-idirafter",
                          "-include",
                          "-imacros",
                          "-isysroot",
                          "--sysroot",
                          "-B",
                          "-MF",
                          "-MT",
                          "-MQ",
                          "--param",
                          "--include",
                          "--include-directory",
                          "--define-macro",
                          "--undefine-macro",
                          "--std"});
}

std::string with_short_name(const std::string& word) {
  static const std::map<std::string_view, std::string> short_names{{"--include", "-include"},
                                                                   {"--include-directory", "-I"},
                                                                   {"--define-macro", "-D"},
                                                                   {"--undefine-macro", "-U"},
                                                                   {"--std", "-std="}};
  const auto found = short_names.find(before(word, "="));
  if (found == short_names.end()) {
    return word;
  }
  return found->second + std::string(after(word, "="));
}

bool is_front_end_diagnostic(std::string_view word) {
  return word.starts_with("--diag_") || word.ends_with("_diagnostics") ||
         is_one_of(before(word, "="),
                   {"--display_error_number", "--no_display_error_number", "--error_limit",
                    "--no_warnings", "--promote_warnings", "--remarks"});
}

bool is_macro_option(std::string_view word) {
  return word.starts_with("-D") || word.starts_with("--define-macro");
}

}  // namespace twinptx::toolchain
