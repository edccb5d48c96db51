// Text files that the build puts into the program.
#pragma once

namespace twinptx::report {

extern const char* const rules_page;   // docs/rules.md
extern const char* const page_style;   // report/html/page.css
extern const char* const page_script;  // the scripts of report/html/, one after another

}  // namespace twinptx::report
