// An IDX file is two zero bytes, the type of its values, its number of axes, a 32-bit size for each axis, and
// then the values. All numbers are big-endian.
#include <bit>
#include <cstdint>
#include <heed/core/error.hpp>
#include <heed/datasets/detail/io/bytes.hpp>
#include <heed/datasets/idx.hpp>

namespace heed::datasets {
namespace {

template <class Unsigned>
Unsigned big_endian(const char* bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < sizeof(Unsigned); ++i)
    value = (value << 8U) | static_cast<unsigned char>(bytes[i]);
  return static_cast<Unsigned>(value);
}

/// `Bits` is the unsigned type as wide as `Value`.
template <class Value, class Bits>
Tensor idx_values(const std::string& path, std::span<const Index> sizes, std::string_view bytes) {
  double count = 1;  // no header can overflow a double
  for (const Index size : sizes) count *= static_cast<double>(size);
  if (const double needed = count * sizeof(Value); needed != static_cast<double>(bytes.size())) {
    throw Error("{}: its header promises {:.0f} bytes of values, but {} follow", path, needed, bytes.size());
  }
  if (bytes.empty()) throw Error("{}: holds no values", path);
  Tensor tensor = Tensor::empty(Shape(sizes));
  float* values = tensor.mutable_data();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Value)) {
    *values++ = static_cast<float>(std::bit_cast<Value>(big_endian<Bits>(&bytes[at])));
  }
  return tensor;
}

}  // namespace

Tensor read_idx(const std::string& path) {
  const std::string bytes = files::ByteSource(path).read_all();
  if (bytes.size() < 4 || bytes[0] != 0 || bytes[1] != 0) throw Error("{}: is not an IDX file", path);
  const std::size_t rank = big_endian<std::uint8_t>(&bytes[3]);
  if (rank > heed::detail::max_rank)
    throw Error("{}: has {} axes; the limit is {}", path, rank, heed::detail::max_rank);
  const std::size_t header_bytes = 4 + (4 * rank);
  if (bytes.size() < header_bytes) throw Error("{}: the header is cut short", path);
  std::vector<Index> sizes;
  for (std::size_t at = 4; at < header_bytes; at += 4) sizes.push_back(big_endian<std::uint32_t>(&bytes[at]));

  const std::string_view values = std::string_view(bytes).substr(header_bytes);
  switch (const unsigned type = big_endian<std::uint8_t>(&bytes[2])) {
    case 0x08:
      return idx_values<std::uint8_t, std::uint8_t>(path, sizes, values);
    case 0x09:
      return idx_values<std::int8_t, std::uint8_t>(path, sizes, values);
    case 0x0B:
      return idx_values<std::int16_t, std::uint16_t>(path, sizes, values);
    case 0x0C:
      return idx_values<std::int32_t, std::uint32_t>(path, sizes, values);
    case 0x0D:
      return idx_values<float, std::uint32_t>(path, sizes, values);
    case 0x0E:
      return idx_values<double, std::uint64_t>(path, sizes, values);
    default:
      throw Error("{}: is not an IDX file: there is no type 0x{:02X}", path, type);
  }
}

}  // namespace heed::datasets
