#include "report/common/embedded.h"

namespace twinptx::report {

const char* const rules_page =
#include "rules_page.inc"
    ;

const char* const page_style =
#include "page_style.inc"
    ;

const char* const page_script =
#include "page_script.inc"
    ;

}  // namespace twinptx::report
