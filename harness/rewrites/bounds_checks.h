// An invented launch may subscript an array past its end and still stay within the frame. What it
// reads there is not defined, and no edit has to keep it.
#pragma once

#include "rewrites/site.h"

namespace twinptx::rewrites {

// Make such a subscript trap, so that the search for launches avoids it. No line moves.
Edits bounds_checks(const Site& site);

}  // namespace twinptx::rewrites
