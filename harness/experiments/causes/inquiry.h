// Finds out whose fault a mismatch or a memory fault is. Each step is taken only while some such
// *symptom* is still unexplained, unless all of them are asked for:
//
// 1. clang compiles its checks in, and each that fails is an undefined-behaviour finding.
// 2. clang builds with the flags that give a meaning to undefined code, first all at once. If that
//    changes a kernel's results, each flag is tried alone.
// 3. The compilers' warnings are matched to the lines that lead to the symptom.
// 4. The two variants of a mismatch are built without __restrict__.
//
// clang does all this in the place of any variant, with that variant's flags.
#pragma once

#include "experiments/causes/clues.h"
#include "experiments/causes/rerun.h"

namespace twinptx::experiments {

struct Inquiry {
  std::string source;  // as findings name it
  Sources sources;
  pipeline::Stage stage = pipeline::Stage::object;  // as far as the sources have been built
  std::vector<Variant> variants;                    // of the working tree
  std::vector<Finding*> symptoms;
  std::vector<Finding> others;  // all findings of the same run
  Strings kernels;              // all that ran
  bool takes_all_steps = false;
  // What the emulator cannot see in this run. With no symptom, only checks of these kinds count.
  std::vector<Cause> blind_spots;
};

struct Answers {
  std::vector<Finding> findings;  // of the rule undefined-behaviour
  Strings obstacles;              // each reads on from "not checked: "
};

// It also rewrites the symptoms, to say what explains them or what was ruled out.
Answers inquire(const Inquiry& inquiry, Rerun& rerun, const Workspace& workspace);

bool is_memory_fault(const Finding& finding);
// Two variants differ, and neither rounding nor their inputs are known to be why. One that depends
// on the schedule counts, as a compiler may make a race of undefined code.
bool is_open_mismatch(const Finding& finding);

}  // namespace twinptx::experiments
