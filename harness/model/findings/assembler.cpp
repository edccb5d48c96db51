#include "model/findings/assembler.h"

#include <bit>

#include "support/text.h"

namespace twinptx::findings {
namespace {

std::string stored_text(const DifferingStore& store, std::optional<std::uint64_t> bits) {
  if (!bits) {
    return "nothing";
  }
  const auto hexadecimal = fmt::format("{:#0{}x}", *bits, 2 + 2 * store.bytes);
  if (store.type == StoredAs::float32 && store.bytes == 4) {
    return fmt::format("{} ({})", std::bit_cast<float>(static_cast<std::uint32_t>(*bits)),
                       hexadecimal);
  }
  if (store.type == StoredAs::float64 && store.bytes == 8) {
    return fmt::format("{} ({})", std::bit_cast<double>(*bits), hexadecimal);
  }
  return is_float(store.type) ? hexadecimal : fmt::format("{} ({})", *bits, hexadecimal);
}

void add_listing(Sentences& sentences, std::string_view title, const Strings& lines) {
  if (!lines.empty()) {
    sentences.details.emplace_back(title);
  }
  for (const auto& line : lines) {
    sentences.details.push_back("  " + line);
  }
}

std::string evidence_text(const AssemblerMismatch& mismatch) {
  Strings right;
  Strings levels;
  for (const int level : mismatch.right_levels) {
    levels.push_back(fmt::format("-O{}", level));
  }
  if (!levels.empty()) {
    right.push_back(fmt::format("{} at {}", mismatch.assembler, prose_list(levels)));
  }
  append(right, mismatch.right_assemblers);
  auto text = "right, in that their SASS agrees with the PTX: " + join(right, "; ");
  if (!mismatch.wrong_assemblers.empty()) {
    text += ". Wrong too: " + prose_list(mismatch.wrong_assemblers);
  }
  return text;
}

std::string cure_of(const AssemblerMismatch& mismatch) {
  Strings cures;
  if (!mismatch.right_assemblers.empty()) {
    cures.push_back("use " + mismatch.right_assemblers.front());
  }
  if (!mismatch.right_levels.empty()) {
    cures.push_back(fmt::format("build this file with -Xptxas -O{}", mismatch.right_levels.back()));
  }
  return fmt::format(
      "{}, or write these lines in another way; confirm it with --on gpu, and report it to NVIDIA",
      join(cures, ", "));
}

}  // namespace

Sentences describe(const AssemblerMismatch& mismatch) {
  const auto* const opening = mismatch.has_evidence()
                                  ? "ptxas has miscompiled this kernel for {}"
                                  : "the SASS for {} disagrees with its own PTX";
  Sentences sentences{.message = fmt::format(fmt::runtime(opening), mismatch.arch)};
  if (const auto& store = mismatch.store) {
    sentences.message +=
        fmt::format(": {} stores {} in the SASS, and {} in the PTX", phrase(store->thread),
                    stored_text(*store, store->sass_bits), stored_text(*store, store->ptx_bits));
    sentences.details.push_back(fmt::format("at offset {} of {}; {} in all", store->offset,
                                            phrase(store->buffer),
                                            count_of(store->words, "differing word")));
  } else {
    sentences.message += ": only the SASS faults";
    sentences.details.push_back(mismatch.sass_fault);
  }
  add_listing(sentences, "the PTX that leads there:", mismatch.ptx_lines);
  add_listing(sentences, "the SASS that leads there:", mismatch.sass_lines);
  if (mismatch.has_evidence()) {
    sentences.details.push_back(evidence_text(mismatch));
    sentences.hint = cure_of(mismatch);
  } else {
    sentences.details.push_back(fmt::format(
        "this may be a fault in twinptx: {}",
        mismatch.assembler.empty()
            ? "the PTX could not be assembled again, to see whether another level gets it right"
            : "no level or version of ptxas gives SASS that agrees with the PTX"));
    sentences.hint =
        "run it with --on gpu; if the GPU gives the PTX's value, report it to twinptx. The PTX's "
        "results were used";
  }
  if (!mismatch.is_measured) {
    sentences.details.push_back(fmt::format(
        "no {} GPU was measured, so this may be how twinptx reads its SASS", mismatch.arch));
  }
  return sentences;
}

std::string phrase(OpenResult reason) {
  switch (reason) {
    case OpenResult::schedule:
      return "its results depend on the order of threads, as those of atomics do";
    case OpenResult::finding:
      return "it gives other results than the PTX, in a launch with a race or another finding";
    case OpenResult::unspecified:
      return "it reads a clock or the active mask, or divides by zero, and so may differ from the "
             "PTX";
    case OpenResult::unwritten:
      return "its results depend on values that nothing has written";
    case OpenResult::fusing:
      return "it differs from the PTX, perhaps by what was fused, and could not be assembled "
             "unfused "
             "to tell";
    default:
      return "it waited for the host, and so could run only once";
  }
}

std::string unchecked_sass_text(std::string_view kernels, std::string_view variant,
                                std::string_view reason) {
  return fmt::format("the SASS of {} under {}: {}", kernels, variant, reason);
}

std::string unmeasured_gpu_text(int capability) {
  return fmt::format(
      "what an sm_{} GPU itself would do: none was measured, so twinptx's reading of its SASS is "
      "held only to the PTX",
      capability);
}

}  // namespace twinptx::findings
