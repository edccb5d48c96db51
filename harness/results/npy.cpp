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

}  // namespace

void write_output(const CaseRecord& record, std::size_t index, std::string_view bytes) {
  write_file(output_path(record, index), npy_header(record.outputs.at(index)).append(bytes));
}

OutputFile::OutputFile(const CaseRecord& record, std::size_t index)
    : file_(output_path(record, index)) {
  const auto& output = record.outputs.at(index);
  const auto header = npy_header(output);
  const auto width = element_bytes(output.type);
  bytes_ = file_.bytes().substr(std::min(header.size(), file_.bytes().size()));
  if (!file_.bytes().starts_with(header) || bytes_.size() % width != 0 ||
      bytes_.size() / width != output.elements) {
    throw Error("{} is truncated or damaged: it should hold {} {} elements",
                output_path(record, index), output.elements, type_name(output.type));
  }
}

}  // namespace twinptx
