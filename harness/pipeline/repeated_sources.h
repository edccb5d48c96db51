// The labels "k.cu" and "k.cu#2" follow the order of a compile database, which may change at whim.
#pragma once

#include <functional>

#include "workspace/plan.h"

namespace twinptx::pipeline {

// Whether a target should have the label that another build of its source has now, or its own.
using LabelFits = std::function<bool(const workspace::Target&, const workspace::Unit& labelled)>;

// Exchanges labels among the builds of each source. A build that no label fits gets one of the
// rest.
void relabel_repeated_sources(workspace::Plan& plan, const LabelFits& fits);

}  // namespace twinptx::pipeline
