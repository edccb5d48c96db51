#include "results/trace.h"

#include "results/json_types.h"
#include "support/byte_reader.h"
#include "support/descriptor.h"

namespace twinptx {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddressRange, address, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedRegion, address, bytes, symbol, poisoned, site)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PageRun, region, first, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedLaunch, symbol, grid, block, arguments, site, added, freed,
                                   changed_by_host, changed_by_kernel, fault, approximations,
                                   watched_store)

TraceWriter::TraceWriter(const fs::path& folder) : folder_(folder / "trace") {
  if (!fs::create_directory(folder_)) {
    throw Error("more than one process launches kernels, so their order cannot be compared")
        .hint("cross-check each of the programs by itself");
  }
  launches_.open(folder_ / "launches.jsonl");
  pages_.open(folder_ / "pages.bin", std::ios::binary);
}

void TraceWriter::add_page(std::string_view bytes) {
  page_bytes_ += trace_page_bytes;
  if (page_bytes_ > max_trace_bytes) {
    throw Error("the program writes more than the {} GiB that can be recorded",
                max_trace_bytes >> 30)
        .hint("give it a smaller problem, with --arg");
  }
  pages_ << bytes << std::string(trace_page_bytes - bytes.size(), '\0');
}

void TraceWriter::add_launch(const TracedLaunch& launch) {
  if (!pages_.flush() || !(launches_ << json_lines(launch)).flush()) {
    throw Error("cannot record device memory in {}: {}", folder_, errno_text())
        .hint("point TMPDIR at a folder with more room");
  }
}

void TraceWriter::set_opaque_ranges(const std::vector<AddressRange>& ranges) const {
  write_file(folder_ / "opaque.json", json_lines(ranges));
}

TraceReader::TraceReader(const fs::path& folder) : launches_(folder / "trace/launches.jsonl") {
  if (launches_.peek() != std::ifstream::traits_type::eof()) {
    opaque_ = read_scratch<std::vector<AddressRange>>(folder / "trace/opaque.json");
    pages_.emplace(folder / "trace/pages.bin");
  }
}

std::optional<TracedLaunch> TraceReader::next_launch() {
  std::string line;
  // A line with no end is from a program that was killed.
  if (!pages_ || !std::getline(launches_, line) || launches_.eof()) {
    return std::nullopt;
  }
  try {
    return Json::parse(line).get<TracedLaunch>();
  } catch (const Json::exception& error) {
    throw Error("the trace is damaged: {:.300}", error.what()).hint(scratch_hint);
  }
}

const char* TraceReader::next_page() {
  const auto page = ByteReader(pages_->bytes(), "the trace").slice(position_, trace_page_bytes);
  position_ += trace_page_bytes;
  return page.data();
}

}  // namespace twinptx
