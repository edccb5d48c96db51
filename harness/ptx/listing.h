// Lowers a kernel to a Listing: no comments, line directives, register declarations or unused
// labels, and no name that depends on the file's folder or on other kernels.
#pragma once

#include "model/listing.h"
#include "ptx/kernel.h"

namespace twinptx::ptx {

enum class Numbering : std::uint8_t {
  original,   // registers and labels as the compiler wrote them
  canonical,  // numbered by first mention, so that a renaming changes nothing
};

Listing make_listing(const Kernel& kernel, Numbering numbering);

}  // namespace twinptx::ptx
