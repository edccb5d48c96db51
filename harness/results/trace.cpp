#include "results/trace.h"

#include <cstring>

#include "results/json_types.h"
#include "support/byte_reader.h"
#include "support/descriptor.h"
#include "support/hash.h"

namespace twinptx {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpaqueRange, address, bytes, kind, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedRegion, address, bytes, id, symbol, fill,
                                   is_read_on_demand, site)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedHandle, value, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PageRun, region, first, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TracedLaunch, symbol, id, grid, block, arguments, site, added,
                                   freed, changed_by_host, changed_by_kernel, fault, approximations,
                                   has_marks, watched_store, stray_stores, handles)

TraceWriter::TraceWriter(const fs::path& folder) : folder_(folder / "trace") {
  if (!fs::create_directory(folder_)) {
    throw Error("more than one process launches kernels, so their order cannot be compared")
        .hint("cross-check each of the programs by itself");
  }
  launches_.open(folder_ / "launches.jsonl");
  order_.open(folder_ / "order.bin", std::ios::binary);
  pages_.open(folder_ / "pages.bin", std::ios::binary);
}

// Fills and marks repeat, so a page that came up lately is not stored again.
void TraceWriter::add_page(std::string_view bytes) {
  constexpr std::size_t most_recent_pages = 1 << 16;
  if (recent_pages_.size() == most_recent_pages) {
    recent_pages_.clear();
  }
  const auto [entry, is_new] = recent_pages_.try_emplace(hash64(bytes), page_count_);
  order_.write(reinterpret_cast<const char*>(&entry->second), sizeof entry->second);
  if (!is_new) {
    return;
  }
  if (++page_count_ > max_trace_bytes / trace_page_bytes) {
    throw Error("the program writes more than the {} GiB that can be recorded",
                max_trace_bytes >> 30)
        .hint("give it a smaller problem, with --arg");
  }
  pages_ << bytes << std::string(trace_page_bytes - bytes.size(), '\0');
}

void TraceWriter::add_launch(const TracedLaunch& launch) {
  const auto is_other_threads = [](const TracedRegion& region) {
    return region.symbol.empty() && region.id.thread != main_thread;
  };
  if (!has_threads_ &&
      (launch.id.thread != main_thread || std::ranges::any_of(launch.added, is_other_threads))) {
    has_threads_ = true;
    write_file(folder_ / "threads", "");
  }
  if (!pages_.flush() || !order_.flush() || !(launches_ << json_lines(launch)).flush()) {
    throw Error("cannot record device memory in {}: {}", folder_, errno_text())
        .hint("point TMPDIR at a folder with more room");
  }
}

void TraceWriter::set_opaque_ranges(const std::vector<OpaqueRange>& ranges) const {
  write_file(folder_ / "opaque.json", json_lines(ranges));
}

TraceReader::TraceReader(const fs::path& folder) : launches_(folder / "trace/launches.jsonl") {
  if (launches_.peek() != std::ifstream::traits_type::eof()) {
    opaque_ = read_scratch<std::vector<OpaqueRange>>(folder / "trace/opaque.json");
    has_threads_ = is_file(folder / "trace/threads");
    order_.emplace(folder / "trace/order.bin");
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
    return parse_json_text(line).get<TracedLaunch>();
  } catch (const std::exception& error) {
    throw Error("the trace is damaged: {:.300}", error.what()).hint(scratch_hint);
  }
}

const char* TraceReader::next_page() {
  std::uint32_t index = 0;
  const auto entry = ByteReader(order_->bytes(), "the trace").slice(position_, sizeof index);
  std::memcpy(&index, entry.data(), sizeof index);
  position_ += sizeof index;
  const ByteReader pages(pages_->bytes(), "the trace");
  return pages.slice(index * trace_page_bytes, trace_page_bytes).data();
}

}  // namespace twinptx
