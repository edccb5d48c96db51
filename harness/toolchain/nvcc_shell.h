// nvcc starts its stages through a shell, and quotes only some of what it hands on: a source named
// d$(echo X).cu is opened as dX.cu. So nvcc never sees an awkward path. It gets a link with a plain
// name, and its output is translated back.
#pragma once

#include <string>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace twinptx::toolchain {

class NvccShield {
 public:
  // Links are made in `scratch`.
  explicit NvccShield(fs::path scratch);

  // An entry of Options::compiler. Throws if it holds shell syntax that cannot be hidden.
  std::string option(const std::string& option);
  // The source to name, and any option that must come before the user's.
  Strings source(const fs::path& source, bool for_object = false);
  // `text` with the real paths in place of the links. `escape` is for paths within C strings.
  [[nodiscard]] std::string reveal(std::string text, bool escape = false) const;

 private:
  fs::path link_to(const fs::path& target);
  std::string host_word(const std::string& word);

  fs::path scratch_;
  std::vector<std::pair<std::string, std::string>> links_;
};

// Throws unless a shell would take `word` as it stands.
std::string require_plain_word(std::string word);

}  // namespace twinptx::toolchain
