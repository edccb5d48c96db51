#pragma once
#include "pipeline/evaluate.h"
namespace twinptx::pipeline {
inline void disassemble_ahead(const Plan&, const Workspace&) {}
}  // namespace twinptx::pipeline
