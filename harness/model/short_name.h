// The short forms in which reports print a kernel's name, and by which a user can select it again.
#pragma once

#include <string>
#include <string_view>

namespace twinptx {

// At most 80 characters: "reduce<Policy<...>, float>".
std::string short_name(const std::string& name);

// For kernels that share a short name: "reduce<...> #3fa9". The tag is the same in every run.
std::string tagged_name(const std::string& name, std::size_t digits);

// Whether `text` is one of these two, or the start of the name and "...".
bool is_short_for(std::string_view text, const std::string& name);

}  // namespace twinptx
