// The tools that work on compiled device code. Results are cached.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/image.h"
#include "toolchain/compiler.h"

namespace twinptx::toolchain {

// The architectures that the toolkit's ptxas accepts, as "sm_90a".
Strings supported_architectures(const Toolkit& toolkit, Runner& runner);

// nvcc's "all" is every plain architecture, and "all-major" the first of each generation. Any other
// name means itself.
Strings architectures_meant_by(const std::string& name, const Toolkit& toolkit, Runner& runner);

// Runs ptxas. Returns the cubin and the log.
Image assemble(std::string_view ptx, const Toolkit& toolkit, const std::string& arch,
               const Strings& flags, Runner& runner);

// Runs nvlink over relocatable cubins, keeping kernels that no host code launches.
std::string link_cubins(const std::vector<std::string_view>& cubins, const Toolkit& toolkit,
                        const std::string& arch, Runner& runner);

// Whether link_cubins failed because of its input, and not by a crash or a hang.
bool is_refusal_of_nvlink(const Error& error);

// Runs nvdisasm on the kernels with these symbol indices. `with_calls` gives an instruction
// the line of each call that it was inlined through.
std::string disassemble(std::string_view cubin, const std::vector<std::size_t>& symbols,
                        const fs::path& nvdisasm, Runner& runner, bool with_calls = false);

// Likewise with the lines of inlined calls, and without the analysis that names indirect branches.
std::string disassemble_to_run(std::string_view cubin, const std::vector<std::size_t>& symbols,
                               const fs::path& nvdisasm, Runner& runner);

// Of instructions alone, with the addresses of their targets in place of labels.
std::string disassemble_raw(std::string_view code, std::string_view arch, const fs::path& nvdisasm,
                            Runner& runner);

// Assembles DWARF data directives and has readelf print the entries.
std::string dump_dwarf(std::string_view assembly, Runner& runner);

}  // namespace twinptx::toolchain
