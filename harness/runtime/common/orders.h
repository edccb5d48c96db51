// What twinptx has told the libraries that it loads into a program.
#pragma once

#include "results/journal.h"

namespace twinptx::runtime {

// Both end the program unless twinptx started it.
const fs::path& journal_folder();
const Orders& orders();

}  // namespace twinptx::runtime
