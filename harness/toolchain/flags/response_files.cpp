#include "toolchain/flags/response_files.h"

#include "support/error.h"
#include "support/text.h"

namespace twinptx::toolchain {
namespace {

constexpr int deepest_response_file = 16;
constexpr int most_response_files = 1000;
constexpr std::uint64_t most_response_bytes = 4 << 20;

}  // namespace

std::string ResponseFiles::read(const fs::path& file, int depth) {
  if (depth >= deepest_response_file || ++files_ > most_response_files) {
    throw Error("response files nest more than {} deep, or number more than {}, at {}",
                deepest_response_file, most_response_files, file);
  }
  std::error_code absent;
  const auto bytes = fs::file_size(directory_ / file, absent);
  if (!absent) {
    bytes_ += bytes;
  }
  if (bytes_ > most_response_bytes) {
    throw Error("response files hold more than {} MiB, at {}", most_response_bytes >> 20, file);
  }
  const auto text = read_text(directory_ / file);
  if (text.find('\0') != std::string::npos) {
    throw Error("the response file {} holds NUL bytes: save it as UTF-8", file);
  }
  return replace_all(text, "\r\n", "\n");
}

}  // namespace twinptx::toolchain
