// Whether a source has something to run. Comments, strings and `#if 0` do not count; the bodies of
// macros do.
#pragma once

#include "source/source_file.h"

namespace twinptx::source {

bool defines_main(const SourceFile& file);

// A TWINPTX_CASE, a TWINPTX_BENCHMARK or a twinptx::Case.
bool defines_cases(const SourceFile& file);

// A case, or GoogleTest's TEST, TEST_F or TEST_P.
bool defines_tests(const SourceFile& file);

}  // namespace twinptx::source
