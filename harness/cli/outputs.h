// --out FORMAT=PATH, and what is printed for GitHub Actions.
#pragma once

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "model/report.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::cli {

using Outputs = std::vector<std::pair<std::string, fs::path>>;

Strings output_formats();

// Both throw for a format that does not exist.
Outputs parse_outputs(const Strings& settings);
Outputs checked_outputs(Outputs outputs);

// Returns whether one of them went to the standard output.
bool write_outputs(const Outputs& outputs, const Report& report);

// Whether one of them shows source, PTX and SASS.
bool shows_listings(const Outputs& outputs);

// Like print, but that under GitHub Actions no line of `text` can act as a workflow command.
void print_to_log(std::FILE* stream, std::string_view text);

// Prints nothing but under GitHub Actions.
void annotate(std::FILE* stream, const Report& report);

}  // namespace twinptx::cli
