// Builds what the rules look at from a few lines of PTX.
#pragma once

#include <gmock/gmock.h>

#include <list>
#include <string>
#include <vector>

#include "analysis/measure.h"
#include "analysis/rules.h"
#include "unit/named_as_text.h"

namespace twinptx::analysis {

// One variant of the kernel `k`. Its parameters are the pointers `in` and `out`, and the 64-byte
// struct `config`. %in and %out hold the two pointers plus 16 bytes for each thread.
struct Sample {
  std::string body;
  KernelFacts facts{.registers = 32, .frame_bytes = 0, .shared_bytes = 0};
  std::string before;  // at file scope
  std::int64_t spill_bytes = 0;
  ptx::SystemFolders system_folders;
  std::string arch = "sm_90";
};

inline std::string sample_ptx(const Sample& sample) {
  return ".version 8.0\n.target sm_90\n.file 1 \"/src/k.cu\"\n" + sample.before + R"(
.entry k(.param .u64 in, .param .u64 out, .param .align 4 .b8 config[64]) {
  .reg .b32 %r<20>; .reg .b64 %rd<20>; .reg .f32 %f<20>; .reg .f64 %fd<20>; .reg .pred %p<4>;
  .reg .b32 %t; .reg .b64 %in, %out, %step, %a, %b, %pa, %pb, %SP, %SPL;
  .loc 1 1 0
  ld.param.u64 %pa, [in]; ld.param.u64 %pb, [out];
  cvta.to.global.u64 %a, %pa; cvta.to.global.u64 %b, %pb;
  mov.u32 %t, %tid.x; mul.wide.u32 %step, %t, 16;
  add.s64 %in, %a, %step; add.s64 %out, %b, %step;
  .loc 1 2 0
)" + sample.body +
         "\nret;\n}\n";
}

// Gives what `ask` makes of the samples, as variants that are named "a", "b" and so on. `source` is
// the text of /src/k.cu.
template <class Ask>
auto ask_subject(const std::vector<Sample>& samples, const std::string& source, const Ask& ask) {
  struct Storage {
    std::string text;
    ptx::Module module;
    binary::Cubin cubin;
    binary::PtxasLog log;
  };
  std::list<Storage> storage;
  SourceFiles sources;
  sources.try_emplace("/src/k.cu", source);
  Subject subject{.sources = &sources};
  for (const auto& sample : samples) {
    auto& kept = storage.emplace_back(Storage{sample_ptx(sample)});
    kept.module = ptx::parse_module(kept.text);
    kept.cubin.arch = sample.arch;
    kept.cubin.kernels = {{.symbol = "k", .facts = sample.facts}};
    kept.log.functions["k"] = {0, sample.spill_bytes, sample.spill_bytes};
    Build build{.variant = std::string(1, static_cast<char>('a' + subject.builds.size())),
                .cubin = &kept.cubin,
                .binary = kept.cubin.kernels.data(),
                .log = &kept.log};
    build.set_ptx(ptx::load_kernel(kept.module,
                                   kept.module.functions[kept.module.function_index.at("k")],
                                   sample.system_folders));
    build.facts = measure(build, sample.arch);
    subject.builds.push_back(std::move(build));
  }
  return ask(subject);
}

inline Findings findings_of(const std::vector<Sample>& samples, const std::string& source = "") {
  return ask_subject(samples, source, run_rules);
}

inline KernelFacts facts_of(const Sample& sample) {
  return ask_subject({sample}, "", [](const Subject& subject) { return subject.builds[0].facts; });
}

// "variant rule cause", for each finding above a note.
inline Strings alarms(const std::vector<Sample>& samples, const std::string& source = "") {
  Strings found;
  for (const auto& finding : findings_of(samples, source)) {
    if (finding.severity != Severity::note) {
      found.emplace_back(trim(
          fmt::format("{} {} {}", finding.variant, name_of(finding.rule), name_of(finding.cause))));
    }
  }
  return found;
}

}  // namespace twinptx::analysis
