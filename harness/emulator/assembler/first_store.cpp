#include "emulator/assembler/first_store.h"

#include "emulator/core/faults.h"
#include "support/error.h"

namespace twinptx::emulator::assembler {
namespace {

const StoreEvent* store_to(const Outcome& outcome, Address word) {
  const auto found = outcome.last_stores.find(word);
  return found == outcome.last_stores.end() ? nullptr : &found->second;
}

// The word whose last store came first. The run has stored to one of them.
Address earliest_word(const Outcome& outcome) {
  const auto key = [](const auto& entry) { return std::pair(entry.second.order, entry.first); };
  return std::ranges::min_element(outcome.last_stores, {}, key)->first;
}

}  // namespace

std::vector<std::string> excerpt_of(const Site* site) {
  if (site == nullptr || site->function == nullptr) {
    return {};
  }
  return site->function->excerpt(site->instruction);
}

const Site* find_first_store(const EndedLaunch& launch, const LoadedKernel& sass,
                             const Words& differing, findings::AssemblerMismatch& mismatch) {
  const auto of_ptx = launch.trial(
      {.kernel = &launch.grid.kernel, .decoding = Decoding::literal, .watched = &differing});
  const auto of_sass = launch.trial({.kernel = &sass, .watched = &differing});
  if (of_ptx.last_stores.empty() && of_sass.last_stores.empty()) {
    throw Error("its results change from one run to the next");
  }
  const auto word = earliest_word(of_ptx.last_stores.empty() ? of_sass : of_ptx);
  const auto* const in_ptx = store_to(of_ptx, word);
  const auto* const in_sass = store_to(of_sass, word);
  const auto& first = in_ptx != nullptr ? *in_ptx : *in_sass;

  const Results ptx_results(launch.snapshot);
  const Results sass_results(launch.snapshot, of_sass);
  const unsigned bytes = std::clamp<unsigned>(first.site->element_bytes, 1, 8);
  auto address = word - word % bytes;
  while (address + bytes < word + sizeof(Word) &&
         ptx_results.bits_at(address, bytes) == sass_results.bits_at(address, bytes)) {
    address += bytes;
  }
  const auto* const buffer = launch.snapshot.find(address);
  assert(buffer != nullptr);
  const auto stored_bits = [&](const Results& results) -> std::optional<std::uint64_t> {
    if (!is_store(results.mark_at(std::max(address, word)))) {
      return std::nullopt;
    }
    return results.bits_at(address, bytes);
  };
  mismatch.store = {.thread = first.thread,
                    .buffer = buffer_of(*buffer),
                    .offset = address - buffer->address,
                    .bytes = bytes,
                    .type = ptx_results.mark_at(address),
                    .ptx_bits = stored_bits(ptx_results),
                    .sass_bits = stored_bits(sass_results),
                    .words = std::ssize(differing)};
  mismatch.ptx_lines = excerpt_of(in_ptx != nullptr ? in_ptx->site : nullptr);
  mismatch.sass_lines = excerpt_of(in_sass != nullptr ? in_sass->site : nullptr);
  return first.site;
}

}  // namespace twinptx::emulator::assembler
