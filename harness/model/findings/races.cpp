#include "model/findings/races.h"

#include <fmt/format.h>

#include "model/findings/race_advice.h"

namespace twinptx::findings {
namespace {

std::string_view transfer_phrase(TransferKind kind) {
  switch (kind) {
    case TransferKind::copy:
      return "a copy";
    case TransferKind::fill:
      return "a memset";
    case TransferKind::launch:
      return "another launch very likely";
    case TransferKind::allocation:
      return "a graph";
    case TransferKind::condition:
      return "a conditional node";
    case TransferKind::free:
      break;
  }
  return "cudaFreeAsync";
}

std::string schedule_sentence(const Schedule& schedule) {
  switch (schedule.order) {
    case RunOrder::opposite:
      return "it shows when blocks, warps and lanes run in the opposite order";
    case RunOrder::other_branch:
      return "it shows when the other side of a branch runs first";
    case RunOrder::usual:
      break;
  }
  return fmt::format("it shows in the schedule of --seed {}", schedule.seed);
}

bool is_hidden_by_clang(const HandOffSide& side) {
  return side.is_fenced_by_clang && side.fault != FenceFault::none;
}

std::vector<std::string> race_details(const DataRace& race) {
  std::vector<std::string> details;
  if (race.schedule) {
    details.push_back(schedule_sentence(*race.schedule));
  }
  const auto& hand_off = race.diagnosis.hand_off;
  if (is_hidden_by_clang(hand_off.release) || is_hidden_by_clang(hand_off.acquire)) {
    details.emplace_back(
        "clang happens to fence atomicCAS, so this build may be right on a GPU; CUDA promises no "
        "such fence, and nvcc adds none");
  }
  return details;
}

Related place_to_change(const RacePlace& place, std::string label) {
  if (place.is_near) {
    label += " near the code";
  }
  return {place.instruction.location, label};
}

void add_places_to_change(const HandOffSide& side, std::vector<Related>& places) {
  if (side.fault == FenceFault::too_narrow) {
    places.push_back(place_to_change(side.narrow_fence, "a fence is too narrow"));
  } else if (side.fault == FenceFault::missing) {
    places.push_back(place_to_change(side.flag, "a fence is missing"));
  }
}

}  // namespace

std::string_view racing_verb(GpuAccessKind kind) {
  switch (kind) {
    case GpuAccessKind::read:
      return "reads";
    case GpuAccessKind::write:
      return "writes";
    case GpuAccessKind::update:
      break;
  }
  return "atomically updates";
}

std::string racing_phrase(const RacingAccess& access) {
  if (access.transfer == TransferKind::allocation) {
    return fmt::format("{} allocates", transfer_phrase(*access.transfer));
  }
  if (access.transfer) {
    return fmt::format("{} {}", transfer_phrase(*access.transfer), racing_verb(access.kind));
  }
  auto who = phrase(access.thread);
  if (access.async) {
    who = fmt::format("a {} of {}", access.async == AsyncWork::wgmma ? "wgmma" : "copy", who);
  }
  if (access.other_kernel) {
    who += " of kernel " + *access.other_kernel;
  }
  return fmt::format("{} {}", who, racing_verb(access.kind));
}

Sentences describe(const DataRace& race) {
  auto explanation = explain_race(race);
  auto other = racing_phrase(race.other);
  if (race.same_value) {
    other += " the same value there";
    explanation.hint = "let only one of them store it";
  } else {
    other += " it";
  }
  if (!race.other.transfer) {
    other += " at " + phrase(race.other.instruction);
  }
  return {.message = fmt::format("{} offset {} of {}, and {}: {}", racing_phrase(race.access),
                                 race.offset, phrase(race.buffer), other, explanation.reason),
          .details = race_details(race),
          .hint = std::move(explanation.hint)};
}

Cause cause_of(const DataRace& race) {
  if (race.same_value) {
    return Cause::same_value;
  }
  return explain_race(race).cause;
}

std::vector<Related> related_places(const DataRace& race) {
  if (race.other.transfer) {
    return {};
  }
  std::vector<Related> places{
      {race.other.instruction.location, racing_phrase(race.other) + " it here"}};
  add_places_to_change(race.diagnosis.hand_off.release, places);
  add_places_to_change(race.diagnosis.hand_off.acquire, places);
  return places;
}

std::string untried_order_text(std::string_view kernel) {
  return fmt::format(
      "other orders of the locks and flags of {}, whose launch is too long to try again: use a "
      "smaller one, or another --seed",
      kernel);
}

const DataRace* race_of(const Finding& finding) {
  const auto* repeated = finding.values.get_if<RepeatedFinding>();
  return (repeated != nullptr ? repeated->first : finding.values).get_if<DataRace>();
}

}  // namespace twinptx::findings
