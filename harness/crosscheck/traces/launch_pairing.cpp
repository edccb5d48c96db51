#include "crosscheck/traces/launch_pairing.h"

#include <map>

#include "crosscheck/traces/kernel_match.h"
#include "crosscheck/traces/word_masks.h"

namespace twinptx {
namespace {

// An allocation of another thread than the main one goes by its size, since in another run another
// thread may do the same work in its own.
std::string pointer_signature(const TracedMemory& memory, const RegionPlace& place) {
  const auto& region = memory.region(place.region);
  if (region.symbol.empty() && region.id.thread != main_thread) {
    return fmt::format(" {} bytes+{}", region.bytes, place.offset);
  }
  return fmt::format(" {}+{}", region.name, place.offset);
}

bool holds_address(const TracedMemory& memory, const std::vector<std::uint8_t>& argument) {
  if (argument.size() != word_bytes) {
    return false;
  }
  const auto word = word_at(argument.data(), 0);
  return !memory.places_of(word).empty() || memory.opaque_range_of(word) != nullptr;
}

std::string launch_signature(const TracedMemory& memory, const Step& step) {
  auto text = fmt::format("{} {} {}", kernel_identity(step.symbol), fmt::join(step.grid, ","),
                          fmt::join(step.block, ","));
  for (const auto& pointer : step.pointers) {
    text += pointer_signature(memory, pointer.place);
  }
  for (const auto& argument : step.arguments) {
    if (is_comparable_argument(argument) && !holds_address(memory, argument)) {
      text += fmt::format(" {:02x}", fmt::join(argument, ""));
    }
  }
  return text;
}

// What two launches must share to be paired.
struct Likeness {
  bool thread = false;
  bool signature = false;
  bool inputs = false;
};

constexpr Likeness likenesses[] = {{.thread = true, .signature = true, .inputs = true},
                                   {.signature = true, .inputs = true},
                                   {.thread = true, .signature = true},
                                   {.signature = true},
                                   {.thread = true}};

struct Candidate {
  const Step& step;
  std::string signature;
  std::optional<std::size_t> partner;

  [[nodiscard]] std::string key(const Likeness& likeness) const {
    std::string text;
    if (likeness.thread) {
      text += step.id.thread + " ";
    }
    if (likeness.inputs) {
      text += std::to_string(step.input_digest) + " ";
    }
    if (likeness.signature) {
      text += signature;
    }
    return text;
  }
};

std::vector<Candidate> candidates_of(const RunSteps& run) {
  std::vector<Candidate> candidates;
  candidates.reserve(run.steps.size());
  for (const auto& step : run.steps) {
    candidates.push_back({step, launch_signature(run.memory, step)});
  }
  return candidates;
}

// Launches with equal keys pair in their order.
void pair_by(const Likeness& likeness, std::vector<Candidate>& left,
             std::vector<Candidate>& right) {
  std::multimap<std::string, std::size_t> waiting;
  for (std::size_t at = 0; at < right.size(); ++at) {
    if (!right[at].partner) {
      waiting.emplace(right[at].key(likeness), at);
    }
  }
  for (std::size_t at = 0; at < left.size(); ++at) {
    if (left[at].partner) {
      continue;
    }
    const auto key = left[at].key(likeness);
    if (const auto found = waiting.lower_bound(key);
        found != waiting.end() && found->first == key) {
      left[at].partner = found->second;
      right[found->second].partner = at;
      waiting.erase(found);
    }
  }
}

}  // namespace

std::vector<StepIndices> pair_launches(const RunSteps& left, const RunSteps& right) {
  auto ours = candidates_of(left);
  auto theirs = candidates_of(right);
  for (const auto& likeness : likenesses) {
    pair_by(likeness, ours, theirs);
  }
  std::vector<StepIndices> pairs;
  pairs.reserve(ours.size());
  for (std::size_t at = 0; at < ours.size(); ++at) {
    pairs.push_back({at, ours[at].partner});
  }
  std::ranges::stable_partition(pairs, [](const StepIndices& pair) { return pair[1].has_value(); });
  for (std::size_t at = 0; at < theirs.size(); ++at) {
    if (!theirs[at].partner) {
      pairs.push_back({std::nullopt, at});
    }
  }
  return pairs;
}

bool is_comparable_argument(const std::vector<std::uint8_t>& bytes) {
  return bytes.size() > 1 && bytes.size() <= word_bytes;
}

}  // namespace twinptx
