// Why two accesses race, and what cures that. A test follows each piece of advice.
#pragma once

#include "model/findings/races.h"

namespace twinptx::findings {

struct RaceExplanation {
  Cause cause;
  std::string reason;
  std::string hint;
};

RaceExplanation explain_race(const DataRace& race);

}  // namespace twinptx::findings
