// Output arrays as NumPy files, format 1.0: "\x93NUMPY", the version, a 16-bit length, a Python
// dictionary padded to a multiple of 64 bytes, then the elements. case.json already gives the type
// and the size, so the reader parses nothing: it checks for the header that the writer would make.

#include "results/record.h"
#include "results/scalars.h"
#include "support/error.h"

namespace twinptx {
namespace {

std::string npy_descriptor(ElementType type) {
  // In the order of Scalar. NumPy has no bfloat16, so those are stored as their bits.
  constexpr std::string_view kinds = "Vbiufu";
  char byte_order = '|';  // not applicable
  if (is_numeric(type) && type.scalar_bytes > 1) {
    byte_order = '<';
  }
  return fmt::format("{}{}{}", byte_order, kinds.at(static_cast<std::size_t>(type.scalar)),
                     type.scalar_bytes);
}

std::string npy_header(const ArrayRecord& array) {
  constexpr std::string_view magic{"\x93NUMPY\x01\x00", 8};
  auto shape = fmt::format("{},", array.elements);
  if (array.type.lanes > 1) {
    shape += fmt::format(" {}", array.type.lanes);
  }
  auto text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}",
                          npy_descriptor(array.type), shape);
  text.append(63 - (magic.size() + 2 + text.size()) % 64, ' ').push_back('\n');
  return fmt::format("{}{}{}{}", magic, static_cast<char>(text.size() & 0xff),
                     static_cast<char>(text.size() >> 8), text);
}

fs::path output_path(const CaseRecord& record, std::size_t index) {
  return record.folder / fmt::format("{}.npy", index);
}

fs::path unwritten_path(const CaseRecord& record, std::size_t index) {
  return record.folder / fmt::format("{}.unwritten.npy", index);
}

ArrayRecord flag_array(std::uint64_t flags) { return {{Scalar::boolean}, flags}; }

std::string_view elements_in(const MappedFile& file, const fs::path& path,
                             const ArrayRecord& array) {
  const auto header = npy_header(array);
  const auto width = element_bytes(array.type);
  const auto bytes = file.bytes().substr(std::min(header.size(), file.bytes().size()));
  if (!file.bytes().starts_with(header) || bytes.size() % width != 0 ||
      bytes.size() / width != array.elements) {
    throw Error("{} is truncated or damaged: it should hold {} {} elements", path, array.elements,
                type_name(array.type));
  }
  return bytes;
}

}  // namespace

void write_output(const CaseRecord& record, std::size_t index, std::string_view bytes) {
  write_file(output_path(record, index), npy_header(record.outputs.at(index)).append(bytes));
}

void write_unwritten(const CaseRecord& record, std::size_t index, std::string_view flags) {
  write_file(unwritten_path(record, index), npy_header(flag_array(flags.size())).append(flags));
}

OutputFile::OutputFile(const CaseRecord& record, std::size_t index)
    : file_(output_path(record, index)),
      bytes_(elements_in(file_, output_path(record, index), record.outputs.at(index))) {
  const auto count = record.outputs[index].unwritten_bytes;
  if (count == 0U) {
    unwritten_.emplace();
  } else if (count) {
    const auto path = unwritten_path(record, index);
    unwritten_ = elements_in(unwritten_file_.emplace(path), path, flag_array(bytes_.size()));
  }
}

}  // namespace twinptx
