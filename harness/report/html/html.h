// The report as one page that needs no network. The scripts in this folder draw it from the JSON.
#pragma once

#include <cstddef>
#include <string>

#include "model/report.h"

namespace twinptx::report {

// Listings are what makes a page slow to open. Beyond this, only the worst kernels' are kept.
inline constexpr std::size_t most_listing_bytes = std::size_t{16} << 20;

std::string to_html(const Report& report);

}  // namespace twinptx::report
