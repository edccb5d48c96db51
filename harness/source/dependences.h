// Which code a line of a kernel depends on. It is a backward slice that goes by the names of
// variables and ignores the order of statements, so it takes in too much rather than too little.
#pragma once

#include <functional>
#include <set>

#include "model/location.h"
#include "source/code_tree.h"

namespace twinptx::source {

using Functions = std::vector<const Function*>;

// The kernels of these names, as a report gives them, and all that they call.
Functions functions_run_by(const CodeTree& tree, const Strings& kernels);

// Every line of them. Here and below, files are real paths.
std::set<Location> lines_of(const CodeTree& tree, const Functions& functions);

// What of a line is asked about.
enum class LinePart : std::uint8_t { everything, addresses };

// The lines whose values or conditions may reach `place`, and that line. Empty if it is in none of
// the functions.
std::set<Location> lines_behind(const CodeTree& tree, const Functions& functions,
                                const Location& place, LinePart part);

Location location_of(const CodeTree& tree, const Node& node);

// Calls `visit` for the node and all below it.
void for_each_node(const Node& node, const std::function<void(const Node&)>& visit);

}  // namespace twinptx::source
