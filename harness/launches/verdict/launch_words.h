// A launch as the report shows it, in the words in which a user would state it.
#pragma once

#include "launches/search/trial.h"

namespace twinptx::launches {

// With no verdict and no coverage. Arguments that the kernel does not read are left out, and so are
// pointers and memory about which there is nothing to say.
LaunchReport describe_launch(const SearchSpace& space, const Trial& trial);

// The most that any side needs.
std::uint32_t shared_bytes_of(const Trial& trial);

// "700", "0.35" or "true", for a field that is no pointer.
std::string number_text(const Field& field, const Argument& argument);

}  // namespace twinptx::launches
