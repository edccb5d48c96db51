// The calls that the runtime refused. The program gets an error code, and may well ignore it, so
// each goes into the journal at once.
#pragma once

#include "results/journal.h"

namespace twinptx::runtime {

void note_overrun(const findings::RefusedOverrun& overrun);

// A call that is neither of the other two kinds.
void note_refused_call(std::string_view reason);

// <<<>>> returns nothing, so a refusal of it is unread until the program asks for the last error.
void note_refused_launch(const RefusedLaunch& launch, bool has_chevrons);
void note_last_error_read();

}  // namespace twinptx::runtime
