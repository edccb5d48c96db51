// Text files that the build puts into the program.
#pragma once

namespace twinptx::report {

extern const char* const rules_page;   // docs/rules.md
extern const char* const page_style;   // html/page.css
extern const char* const page_script;  // the scripts of html/, one after another

}  // namespace twinptx::report
