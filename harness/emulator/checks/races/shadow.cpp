#include "emulator/checks/races/shadow.h"

#include <lz4.h>
#include <sys/mman.h>

#include <algorithm>
#include <numeric>

#include "emulator/checks/races/history.h"
#include "emulator/core/memory.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

using PageCells = std::array<ShadowCell, Plane::page_cells>;
constexpr int page_bytes = sizeof(PageCells);

// The differences of neighbouring cells repeat, where the cells do not. Empty if that gains little.
std::string compressed(std::span<const ShadowCell> cells) {
  PageCells steps;
  std::adjacent_difference(cells.begin(), cells.end(), steps.begin());
  std::array<char, page_bytes / 2> text;
  const int size = LZ4_compress_default(reinterpret_cast<const char*>(steps.data()), text.data(),
                                        page_bytes, text.size());
  return {text.data(), static_cast<std::size_t>(size)};
}

void decompress(const std::string& text, std::span<ShadowCell> cells) {
  LZ4_decompress_safe(text.data(), reinterpret_cast<char*>(cells.data()),
                      static_cast<int>(text.size()), page_bytes);
  std::partial_sum(cells.begin(), cells.end(), cells.begin());
}

}  // namespace

Plane::Plane(std::uint64_t cells, std::uint64_t& used_bytes)
    : count_(cells), used_bytes_(used_bytes) {
  void* memory = is_mapped() ? mmap(nullptr, bytes(), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                             : allocate_zeros(bytes());
  if (memory == MAP_FAILED) {
    throw Error("this machine has no room for the race check's memory").hint("run with --no-races");
  }
  cells_ = static_cast<ShadowCell*>(memory);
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

bool Plane::is_mapped() const { return count_ >= 32 * page_cells; }

std::uint64_t Plane::bytes() const { return count_ * sizeof(ShadowCell) + count_ / page_cells + 1; }

std::span<ShadowCell> Plane::page(std::uint64_t index) const {
  return {cells_ + index * page_cells, std::min(page_cells, count_ - index * page_cells)};
}

void Plane::add_page(std::uint64_t index) {
  // A kernel that goes through a buffer in order gets its pages in batches, for fewer page faults.
  constexpr std::uint64_t batch = 32;
  if (is_mapped() && index % batch == 0 && index >= batch &&
      (index + batch) * page_cells <= count_ &&
      std::memchr(touched_ + index - batch, 0, batch) == nullptr) {
    madvise(page(index).data(), batch * page_cells * sizeof(ShadowCell), MADV_POPULATE_WRITE);
  }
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
    auto text = is_mapped() && page(index).size() == page_cells ? compressed(page(index)) : "";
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

Shadow::Shadow(History& history, const Buffer& buffer)
    : skew(buffer.address % 32),
      history_(history),
      bytes_(buffer.bytes + skew),
      most_pages_(std::max<std::uint64_t>(bytes_ / Plane::page_cells * 17 / 16, 256)) {}

Shadow::~Shadow() { history_.remove(*this); }

Plane& Shadow::add_plane(unsigned index) {
  planes[index] = std::make_unique<Plane>((bytes_ >> cell_shift) + 1, history_.plane_bytes());
  return *planes[index];
}

void Shadow::narrow_to(unsigned shift) {
  if (shift < 2) {
    history_.note_narrow_cells();
  }
  const auto split = std::exchange(cell_shift, shift) - shift;
  for (unsigned index = 0; index < plane_count; ++index) {
    const auto wide = std::move(planes[index]);
    for (const auto page : wide ? wide->pages() : std::vector<std::uint64_t>()) {
      auto first = page * Plane::page_cells << split;
      for (const auto cell : wide->page(page)) {
        if (cell != 0) {
          plane(index).touch(first);
          std::fill_n(plane(index).cells() + first, 1 << split, cell);
        }
        first += std::uint64_t{1} << split;
      }
    }
    used_planes &= planes[index] ? ~0U : ~(1U << index);
  }
}

void Shadow::make_ready(const WarpAccess& access) {
  if (++accesses_ % 64 == 0) {
    pack_if_crowded();
  }
  for (const auto& each : planes) {
    for (unsigned lane = 0; has_packed_ && each && lane < warp_size;
         lane += access.shape == WarpAccess::Shape::scattered ? 1 : warp_size - 1) {
      each->unpack(access.offset(lane) + skew);
    }
  }
}

void Shadow::pack_if_crowded() {
  std::uint64_t pages = 0;
  for (const auto& each : planes) {
    pages += each ? each->pages().size() : 0;
  }
  if (pages <= most_pages_) {
    return;
  }
  // Accesses that jump about would unpack the pages as fast as they are packed.
  if (accesses_ < 8 * pages) {
    most_pages_ *= 2;
    return;
  }
  for (const auto& each : planes) {
    if (each) {
      each->pack_pages();
    }
  }
  has_packed_ = true;
  accesses_ = 0;
}

void Shadow::add_work(const Work& work) {
  std::erase_if(works, [&](const Work& earlier) { return earlier.queue == work.queue; });
  works.push_back(work);
}

}  // namespace twinptx::emulator
