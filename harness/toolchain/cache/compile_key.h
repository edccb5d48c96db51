// What decides the result of a compile, apart from its headers, and in a form that holds in another
// checkout and on another machine.
#pragma once

#include "toolchain/arguments.h"

namespace twinptx::toolchain {

// The job as the compiler is to see it. An object is not rewritten when it leaves the cache, so
// its nearby files are named from `working_folder_link`.
Job movable_job(Job job, Goal goal);

// The folders of such a job that may move. __FILE__ leaves them out.
Roots roots_of(const Job& job, Goal goal);

// A list of arguments for a key. A macro stays as it is, since its value may become code.
Strings without_roots(Strings arguments, const Roots& roots);

// They keep the roots out of __FILE__, and out of the names of static functions.
Strings root_hiding_arguments(const Job& job, Goal goal, const Roots& roots);

Strings compile_key(const Job& job, Goal goal, const Roots& roots, Runner& runner);

}  // namespace twinptx::toolchain
