#include "emulator/sass/constant_banks.h"

#include "emulator/core/address_space.h"
#include "emulator/core/worker.h"

namespace twinptx::emulator::machine_code {
namespace {

// From sm_90 on, a block's variables follow the reserved bytes. Before, they start at 0, and the
// reserved bytes lie wherever the driver says.
constexpr std::uint32_t reserved_behind_variables = 1 << 19;

// A load may be wider than what it is after, up to this.
constexpr std::uint64_t widest_load_bytes = 16;

enum class DriverValue : std::uint8_t {
  block_size,
  grid_size,
  shared_base,
  local_base,
  stack_pointer,
  dynamic_shared_bytes,
  grid_number,
  parameters_address,
  variables_address,
  environment,  // %envreg0 to 2
  reserved_shared_offset,
  reserved_shared_end,
  all_shared_bytes,
  zero,  // this and the next fill the other %envreg
  one,
  multiprocessors,
  reserved_shared_bytes,
  memory_descriptor,
  has_clusters,
  cluster_size,
  cluster_size_inverse,
  cluster_count,
  cluster_blocks,
};

struct DriverRow {
  DriverValue value;
  std::uint32_t words;
  std::array<int, 3> offsets;  // for sm_75 to 89, sm_90, and from sm_100; -1 where there is none
};

constexpr DriverRow driver_rows[] = {
    {DriverValue::block_size, 3, {0x0, 0x0, 0x360}},
    {DriverValue::grid_size, 3, {0xc, 0xc, 0x370}},
    {DriverValue::shared_base, 2, {0x18, 0x18, 0x2f0}},
    {DriverValue::local_base, 2, {0x20, 0x20, 0x2f8}},
    {DriverValue::stack_pointer, 1, {0x28, 0x28, 0x37c}},
    {DriverValue::dynamic_shared_bytes, 1, {0x2c, 0x2c, 0x2ac}},
    {DriverValue::grid_number, 2, {0x30, 0x30, 0x140}},
    {DriverValue::parameters_address, 2, {0x40, 0x198, 0x348}},
    {DriverValue::variables_address, 2, {0x50, 0xd0, 0x120}},
    {DriverValue::environment, 3, {0x88, 0x40, 0x250}},
    {DriverValue::reserved_shared_offset, 1, {0x124, 0x6c, 0x27c}},
    {DriverValue::reserved_shared_end, 1, {0x120, 0x68, -1}},
    {DriverValue::all_shared_bytes, 1, {-1, 0x13c, -1}},
    {DriverValue::zero, 3, {0x94, 0x4c, -1}},
    {DriverValue::one, 1, {0xa0, 0x58, -1}},
    {DriverValue::zero, 3, {0xa4, 0x5c, -1}},
    {DriverValue::zero, 20, {0xb8, 0x70, -1}},
    {DriverValue::multiprocessors, 1, {0x10c, 0x10c, 0x2d0}},
    {DriverValue::reserved_shared_bytes, 1, {0x114, 0x114, 0x16c}},
    {DriverValue::memory_descriptor, 2, {0x118, 0x208, 0x358}},
    {DriverValue::has_clusters, 1, {-1, 0x140, 0x36c}},
    {DriverValue::cluster_size, 3, {-1, 0x144, 0x2a0}},
    {DriverValue::cluster_size_inverse, 3, {-1, 0x150, 0x2b0}},
    {DriverValue::cluster_count, 3, {-1, 0x15c, 0x2c0}},
    {DriverValue::cluster_blocks, 1, {-1, 0x188, 0x2cc}},
};

int offset_of(const DriverRow& row, int capability) {
  if (capability < 90) {
    return row.offsets[0];
  }
  return row.offsets[capability < 100 ? 1 : 2];
}

// Null if it is not known.
const DriverRow* row_at(std::uint64_t offset, int capability) {
  for (const auto& row : driver_rows) {
    const int first = offset_of(row, capability);
    if (first >= 0 && offset - static_cast<std::uint64_t>(first) < row.words * sizeof(Word)) {
      return &row;
    }
  }
  return nullptr;
}

Dim3 words_of_address(Address address) {
  return {static_cast<Word>(address), static_cast<Word>(address >> 32), 0};
}

// The code divides by multiplying and truncating, so it must not be too small.
Word inverse_bits(Word divisor) {
  const float inverse = 1.0F / static_cast<float>(divisor);
  return std::bit_cast<Word>(inverse) + (double{inverse} * divisor < 1 ? 1 : 0);
}

// The values that follow from the launch alone.
Dim3 launch_value(DriverValue value, const Grid& grid) {
  const auto cluster = cluster_size(grid);
  Dim3 words{};
  switch (value) {
    case DriverValue::block_size:
      return grid.launch.block;
    case DriverValue::grid_size:
      return grid.launch.grid;
    case DriverValue::cluster_count:
      std::ranges::transform(grid.launch.grid, cluster, words.begin(), std::divides());
      return words;
    case DriverValue::shared_base:
      return words_of_address(shared_window);
    case DriverValue::local_base:
      return words_of_address(local_window);
    case DriverValue::dynamic_shared_bytes:
      return {grid.launch.dynamic_shared_bytes};
    case DriverValue::grid_number:
      return words_of_address(grid.number);
    case DriverValue::variables_address:
      return words_of_address(bank_address(variable_bank));
    case DriverValue::environment:
      return {0, static_cast<Word>(grid.workspace >> 32), static_cast<Word>(grid.workspace)};
    case DriverValue::one:
      return {1};
    case DriverValue::multiprocessors:
      return {grid.settings.multiprocessors};
    case DriverValue::has_clusters:
      return {Word{stated_cluster(grid).has_value()}};
    case DriverValue::cluster_size:
      return cluster;
    case DriverValue::cluster_blocks:
      return {static_cast<Word>(volume(cluster))};
    case DriverValue::cluster_size_inverse:
      std::ranges::transform(cluster, words.begin(), inverse_bits);
      return words;
    default:
      return {};
  }
}

Buffer bank_holding(std::size_t bank, std::string_view bytes) {
  Buffer buffer;
  buffer.address = bank_address(bank);
  buffer.bytes = bytes.size();
  buffer.kind = MemoryKind::constant;
  buffer.name = fmt::format("constant bank {}", bank);
  buffer.is_whole_space = true;
  buffer.read_only = true;
  buffer.own_zeros();
  std::ranges::copy(std::as_bytes(std::span(bytes)), buffer.data);
  return buffer;
}

std::string padded(std::string bytes) {
  bytes.resize(round_up(bytes.size(), widest_load_bytes));
  return bytes;
}

}  // namespace

ConstantBanks::ConstantBanks(const CubinModule& module, const binary::KernelLayout& kernel)
    : module_(module), kernel_(kernel) {
  const auto& image = module.image();
  for (std::uint32_t bank = 0; bank < bank_count; ++bank) {
    const auto* section = image.find_section(
        fmt::format(".nv.constant{}.{}", bank, image.symbols[kernel.symbol].name));
    if (section == nullptr) {
      section = image.find_section(fmt::format(".nv.constant{}", bank));
    }
    if (section != nullptr && section->bytes.size() > bank_slot_bytes / 2) {
      throw Error("the cubin is damaged: {} is too large", section->name);
    }
    if (section != nullptr) {
      contents_[bank] = padded(module.contents_of(*section));
    }
  }
  constexpr std::size_t driver_bytes = 0x380;
  auto& launch = contents_[launch_bank];
  const std::size_t parameters_end = kernel.first_parameter + kernel.parameter_bytes;
  launch.resize(
      round_up(std::max({launch.size(), parameters_end, driver_bytes}), widest_load_bytes));
}

void ConstantBanks::require(std::uint32_t bank, std::uint64_t offset) const {
  if (bank >= bank_count || offset >= contents_[bank].size() ||
      contents_[bank].size() - offset < sizeof(Word)) {
    throw Error("c[{:#x}][{:#x}] lies outside the cubin's constants", bank, offset);
  }
  const bool is_parameter = kernel_.parameter_bytes > 0 && offset >= kernel_.first_parameter;
  if (bank != launch_bank || is_parameter) {
    return;
  }
  const auto* const row = row_at(offset, module_.image().capability);
  if (row == nullptr) {
    throw Error("what the driver puts at c[0x0][{:#x}] is not known", offset);
  }
}

void ConstantBanks::mark_used(std::uint32_t bank) {
  uses_variables_ = uses_variables_ || bank == variable_bank;
}

bool ConstantBanks::is_generic_address_of_variables(std::uint32_t bank,
                                                    std::uint64_t offset) const {
  const auto* const row = row_at(offset, module_.image().capability);
  return bank == launch_bank && row != nullptr && row->value == DriverValue::variables_address;
}

std::uint32_t ConstantBanks::reserved_shared_bytes() const {
  return module_.image().capability >= 80 ? reserved_shared_capacity : 0;
}

SharedLayout ConstantBanks::shared_layout() const {
  const bool reserves_first = module_.image().capability >= 90;
  const auto static_bytes = static_cast<std::uint64_t>(kernel_.facts.shared_bytes.value_or(0));
  SharedLayout layout{
      .variables = {.address = shared_window + (reserves_first ? reserved_shared_capacity : 0),
                    .bytes = round_up(static_bytes, widest_load_bytes),
                    .name = "the block's shared memory",
                    .is_whole_space = true},
      .reserved = {.address = shared_window + (reserves_first ? 0 : reserved_behind_variables),
                   .name = "reserved_by_cuda"}};
  if (kernel_.uses_reserved_shared) {
    layout.reserved.bytes = reserved_shared_capacity;
  }
  return layout;
}

std::string ConstantBanks::launch_words(const Grid& grid) const {
  auto bytes = contents_[launch_bank];
  for (const auto& row : driver_rows) {
    auto words = launch_value(row.value, grid);
    if (row.value == DriverValue::stack_pointer) {
      words = {stack_bytes_};
    } else if (row.value == DriverValue::parameters_address) {
      words = words_of_address(bank_address(launch_bank) + kernel_.first_parameter);
    } else if (row.value == DriverValue::reserved_shared_offset) {
      words = {static_cast<Word>(shared_layout().reserved.address)};
    } else if (row.value == DriverValue::reserved_shared_end) {
      words = {static_cast<Word>(shared_layout().reserved.address) + reserved_shared_in_use};
    } else if (row.value == DriverValue::all_shared_bytes) {
      words = {reserved_shared_bytes() + grid.kernel.info.shared_bytes +
               grid.launch.dynamic_shared_bytes};
    } else if (row.value == DriverValue::reserved_shared_bytes) {
      words = {reserved_shared_bytes()};
    }
    if (const int offset = offset_of(row, module_.image().capability); offset >= 0) {
      std::memcpy(&bytes[static_cast<std::size_t>(offset)], words.data(),
                  std::min(row.words * sizeof(Word), sizeof words));
    }
  }
  const auto given = grid.launch.parameters;
  std::copy_n(reinterpret_cast<const char*>(given.data()),
              std::min<std::size_t>(given.size(), kernel_.parameter_bytes),
              bytes.begin() + kernel_.first_parameter);
  return bytes;
}

std::vector<Buffer> ConstantBanks::for_launch(const Grid& grid) const {
  std::vector<Buffer> banks;
  for (std::uint32_t bank = 0; bank < bank_count; ++bank) {
    if (bank == launch_bank) {
      banks.push_back(bank_holding(bank, launch_words(grid)));
    } else if (bank == variable_bank) {
      banks.push_back(
          bank_holding(bank, uses_variables_ ? padded(module_.constant_variables()) : ""));
    } else {
      banks.push_back(bank_holding(bank, contents_[bank]));
    }
  }
  return banks;
}

}  // namespace twinptx::emulator::machine_code
