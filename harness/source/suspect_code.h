// Finds the code in which a kind of undefined behaviour can stand, once a build has shown that
// there is some or that the emulator could not see it.
#pragma once

#include "source/dependences.h"
#include "source/source_file.h"

namespace twinptx::source {

struct SuspectCode {
  Location location;
  std::string variable;  // empty for a cast
};

// The casts that let memory be accessed as an unrelated type. Those from void* and char* come last.
std::vector<SuspectCode> type_punning_casts(const CodeTree& tree, const Functions& functions);

// The local variables that are declared with no value.
std::vector<SuspectCode> unset_locals(const CodeTree& tree, const Functions& functions);

// The parameters and variables that are __restrict__.
std::vector<SuspectCode> restricted_pointers(const CodeTree& tree, const Functions& functions);

// Whether a __shared__ variable is a struct of these files with an array as a member.
bool shares_struct_with_array(const SourceFiles& files);

// The lines of each #if that tells the compilers apart.
std::vector<int> compiler_tests(const SourceFile& file);

}  // namespace twinptx::source
