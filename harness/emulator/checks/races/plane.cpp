#include "emulator/checks/races/plane.h"

#include <lz4.h>
#include <sys/mman.h>

#include <algorithm>
#include <cassert>
#include <numeric>
#include <utility>

#include "emulator/core/buffer.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

using PageCells = std::array<ShadowCell, Plane::page_cells>;
constexpr int page_bytes = sizeof(PageCells);

// The differences of neighbouring cells repeat, where the cells do not. Empty if that gains little.
std::string compressed(std::span<const ShadowCell> cells) {
  PageCells differences;
  std::adjacent_difference(cells.begin(), cells.end(), differences.begin());
  std::array<char, page_bytes / 2> text;
  const int size = LZ4_compress_default(reinterpret_cast<const char*>(differences.data()),
                                        text.data(), page_bytes, text.size());
  return {text.data(), static_cast<std::size_t>(size)};
}

void decompress(const std::string& text, std::span<ShadowCell> cells) {
  LZ4_decompress_safe(text.data(), reinterpret_cast<char*>(cells.data()),
                      static_cast<int>(text.size()), page_bytes);
  std::partial_sum(cells.begin(), cells.end(), cells.begin());
}

void* map_zeros(std::uint64_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    throw Error("this machine has no room for the race check's memory").hint("run with --no-races");
  }
  return memory;
}

}  // namespace

Plane::Plane(std::uint64_t cells, std::uint64_t& used_bytes)
    : count_(cells), used_bytes_(used_bytes) {
  cells_ = static_cast<ShadowCell*>(is_mapped() ? map_zeros(bytes()) : allocate_zeros(bytes()));
  touched_ = reinterpret_cast<std::uint8_t*>(cells_ + count_);
}

Plane::~Plane() {
  for (const auto index : pages_) {
    used_bytes_ -= page(index).size_bytes();
  }
  for (const auto& text : packed_) {
    used_bytes_ -= text.size();
  }
  if (is_mapped()) {
    munmap(cells_, bytes());
  } else {
    std::free(cells_);
  }
}

// Small planes come from the heap, and keep their pages.
bool Plane::is_mapped() const { return count_ >= 32 * page_cells; }

std::uint64_t Plane::bytes() const { return count_ * sizeof(ShadowCell) + count_ / page_cells + 1; }

std::span<ShadowCell> Plane::page(std::uint64_t index) const {
  return {cells_ + index * page_cells, std::min(page_cells, count_ - index * page_cells)};
}

void Plane::add_page(std::uint64_t index) {
  // A kernel that goes through a buffer in order gets its pages in batches, for fewer page faults.
  constexpr std::uint64_t batch = 32;
  const bool starts_batch =
      index % batch == 0 && index >= batch && (index + batch) * page_cells <= count_;
  if (is_mapped() && starts_batch && std::memchr(touched_ + index - batch, 0, batch) == nullptr) {
    madvise(page(index).data(), batch * page_cells * sizeof(ShadowCell), MADV_POPULATE_WRITE);
  }
  assert(touched_[index] == 0);
  touched_[index] = 1;
  pages_.push_back(index);
  used_bytes_ += page(index).size_bytes();
}

bool Plane::free_page(std::uint64_t index) {
  if (madvise(page(index).data(), page_bytes, MADV_DONTNEED) != 0) {
    return false;
  }
  touched_[index] = 0;
  used_bytes_ -= page_bytes;
  return true;
}

void Plane::free_empty_pages() {
  static const PageCells empty{};
  std::erase_if(pages_, [&](std::uint64_t index) {
    return is_mapped() && std::ranges::equal(page(index), empty) && free_page(index);
  });
}

void Plane::pack_pages() {
  packed_.resize(count_ / page_cells + 1);
  std::erase_if(pages_, [&](std::uint64_t index) {
    if (!is_mapped() || page(index).size() != page_cells) {
      return false;
    }
    auto text = compressed(page(index));
    if (text.empty() || !free_page(index)) {
      return false;
    }
    used_bytes_ += text.size();
    packed_[index] = std::move(text);
    return true;
  });
}

void Plane::unpack_page(std::uint64_t index) {
  const auto text = std::exchange(packed_[index], {});
  used_bytes_ -= text.size();
  add_page(index);
  decompress(text, page(index));
}

void Plane::visit_packed_pages(
    const std::function<void(std::span<const ShadowCell>)>& visit) const {
  PageCells cells;
  for (const auto& text : packed_) {
    if (!text.empty()) {
      decompress(text, cells);
      visit(cells);
    }
  }
}

}  // namespace twinptx::emulator
