// What the tokens of a source say about its kernels: their parameters' names, and how they are
// launched.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/launch_site.h"
#include "source/source_file.h"
#include "support/text.h"

namespace twinptx::source {

// Of the function `name` whose head is on or near `line`. One that has no name has an empty one.
// Nothing if it is not found, as when a macro makes it.
Strings parameter_names(const SourceFile& file, int line, std::string_view name);

// By the kernel's unqualified name, for each of `names` that the files use. A use that is no
// <<<>>>, such as taking its address, counts as a launch of which nothing is known.
//
// A size counts as constant if it is made of literals, macros, and variables in scope that are
// initialised so and not assigned to.
std::map<std::string, std::vector<LaunchSite>> launch_sites(const SourceFiles& files,
                                                            const Strings& names);

}  // namespace twinptx::source
