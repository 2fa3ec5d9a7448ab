#include <algorithm>
#include <array>
#include <bit>
#include <heed/core/detail/archive_file.hpp>
#include <heed/core/detail/json_file.hpp>
#include <heed/core/error.hpp>
#include <heed/core/safetensors.hpp>

// The file: a 64-bit length, that many bytes of JSON, then the tensors' bytes end to end. The JSON gives each
// tensor's "dtype", "shape" and "data_offsets", which count from the end of the JSON.

namespace heed {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

constexpr std::uint64_t max_header_bytes = 100'000'000;  // the format's own limit
constexpr std::string_view metadata_key = "__metadata__";

enum class NumberKind : std::uint8_t { float32, float16, bfloat16, integer };

struct NumberType {
  std::string_view name;
  std::uint64_t bytes;
  NumberKind kind;
};

constexpr std::array<NumberType, 12> number_types{{{"F32", 4, NumberKind::float32},
                                                   {"F16", 2, NumberKind::float16},
                                                   {"BF16", 2, NumberKind::bfloat16},
                                                   {"BOOL", 1, NumberKind::integer},
                                                   {"I8", 1, NumberKind::integer},
                                                   {"U8", 1, NumberKind::integer},
                                                   {"I16", 2, NumberKind::integer},
                                                   {"U16", 2, NumberKind::integer},
                                                   {"I32", 4, NumberKind::integer},
                                                   {"U32", 4, NumberKind::integer},
                                                   {"I64", 8, NumberKind::integer},
                                                   {"U64", 8, NumberKind::integer}}};

struct StoredTensor {
  std::string name;
  NumberKind kind;
  Shape shape;
  std::uint64_t begin;
  std::uint64_t end;
};

float from_float16(std::uint32_t bits) {
  const std::uint32_t sign = (bits & 0x8000U) << 16U;
  const std::uint32_t exponent = (bits >> 10U) & 0x1FU;
  const std::uint32_t fraction = bits & 0x3FFU;
  if (exponent == 0) return static_cast<float>(fraction) * (sign != 0 ? -0x1p-24F : 0x1p-24F);
  const std::uint32_t wide_exponent = exponent == 31 ? 255 : exponent - 15 + 127;
  return std::bit_cast<float>(sign | (wide_exponent << 23U) | (fraction << 13U));
}

float from_bfloat16(std::uint32_t bits) {
  return std::bit_cast<float>(bits << 16U);
}

std::vector<Index> sizes_under(const detail::Json& entry, const char* key) {
  const auto list = entry.find(key);
  if (list == entry.end() || !list->is_array()) throw Error(R"(it has no list "{}")", key);
  std::vector<Index> sizes;
  for (const detail::Json& size : *list) {
    if (!size.is_number_unsigned() || size.get<Index>() < 0) throw Error(R"(its "{}" is damaged)", key);
    sizes.push_back(size.get<Index>());
  }
  return sizes;
}

StoredTensor stored_tensor(const std::string& name, const detail::Json& entry, std::uint64_t data_size) {
  const auto dtype = entry.find("dtype");
  if (dtype == entry.end() || !dtype->is_string()) throw Error(R"(it has no "dtype")");
  const std::string_view type_name = dtype->get_ref<const std::string&>();
  const auto* type = std::ranges::find(number_types, type_name, &NumberType::name);
  if (type == number_types.end()) {
    throw Error("its numbers are {}, and only F32, F16 and BF16 can be read", detail::shown(type_name));
  }

  const Shape shape(sizes_under(entry, "shape"));
  const std::vector<Index> offsets = sizes_under(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) throw Error(R"(its "data_offsets" is damaged)");
  const auto begin = static_cast<std::uint64_t>(offsets[0]);
  const auto end = static_cast<std::uint64_t>(offsets[1]);
  if (end > data_size) {
    throw Error("it ends at byte {} of {} bytes of data: the file is cut short or damaged", end, data_size);
  }
  if ((end - begin) % type->bytes != 0 || static_cast<Index>((end - begin) / type->bytes) != shape.size()) {
    throw Error("{} numbers of shape {} do not fit its {} bytes", type->name, shape.str(), end - begin);
  }
  return {name, type->kind, shape, begin, end};
}

/// In the order of their bytes. They must fill the data exactly, so the file's size bounds the memory needed.
std::vector<StoredTensor> stored_tensors(const std::string& file, const detail::Json& header,
                                         std::uint64_t data_size) {
  std::vector<StoredTensor> tensors;
  for (auto entry = header.begin(); entry != header.end(); ++entry) {
    if (entry.key() == metadata_key) continue;
    try {
      tensors.push_back(stored_tensor(entry.key(), *entry, data_size));
    } catch (const Error& error) {
      throw Error("{}: tensor {}: {}", file, detail::shown(entry.key()), error.what());
    }
  }
  std::ranges::sort(tensors, {}, [](const StoredTensor& t) { return std::pair(t.begin, t.end); });
  std::uint64_t filled = 0;
  for (const StoredTensor& tensor : tensors) {
    if (tensor.begin != filled) {
      throw Error("{}: the header is damaged: tensor {} starts at byte {}, but the one before it ends at {}",
                  file, detail::shown(tensor.name), tensor.begin, filled);
    }
    filled = tensor.end;
  }
  if (filled != data_size)
    throw Error("{}: {} bytes at its end belong to no tensor", file, data_size - filled);
  return tensors;
}

std::map<std::string, std::string> stored_metadata(const std::string& file, const detail::Json& header) {
  std::map<std::string, std::string> metadata;
  const auto found = header.find(std::string(metadata_key));
  if (found == header.end() || found->is_null()) return metadata;
  for (auto entry = found->begin(); entry != found->end(); ++entry) {
    if (!found->is_object() || !entry->is_string()) {
      throw Error("{}: the header is damaged: its metadata are not named strings", file);
    }
    metadata[entry.key()] = entry->get<std::string>();
  }
  return metadata;
}

Tensor read_stored(detail::InputFile& input, const StoredTensor& stored) {
  Tensor tensor = Tensor::empty(stored.shape);
  if (stored.kind == NumberKind::float32) {
    input.read(tensor.mutable_data(), stored.end - stored.begin);
  } else {
    std::vector<std::uint16_t> halves(tensor.size());
    input.read(halves.data(), stored.end - stored.begin);
    std::ranges::transform(halves, tensor.mutable_data(),
                           stored.kind == NumberKind::float16 ? from_float16 : from_bfloat16);
  }
  return tensor;
}

}  // namespace

Safetensors read_safetensors(const std::string& file) {
  detail::InputFile input(file);
  std::uint64_t length = 0;
  if (input.size() < sizeof length) throw Error("{}: it is too short to hold a safetensors header", file);
  input.read(&length, sizeof length);
  if (std::string_view(reinterpret_cast<const char*>(&length), sizeof length) == "version ") {
    throw Error("{}: it is a Git LFS pointer, not the weights: run `git lfs pull` in its folder", file);
  }
  if (length > std::min(input.size() - sizeof length, max_header_bytes)) {
    throw Error(
        "{}: the header is damaged, or this is no safetensors file: it claims {} of the file's {} bytes",
        file, length, input.size());
  }
  std::string text(length, '\0');
  input.read(text.data(), length);
  const detail::Json header = detail::parse_json(text);
  if (!header.is_object()) throw Error("{}: the header is damaged: it is not a JSON object", file);

  Safetensors contents{.metadata = stored_metadata(file, header)};
  for (const StoredTensor& stored : stored_tensors(file, header, input.size() - sizeof length - length)) {
    if (stored.kind == NumberKind::integer) {
      input.skip(stored.end - stored.begin);
    } else {
      contents.tensors[stored.name] = read_stored(input, stored);
    }
  }
  return contents;
}

void write_safetensors(const std::string& file, const Safetensors& contents) {
  detail::Json header = detail::Json::object();
  for (const auto& [key, value] : contents.metadata) header[std::string(metadata_key)][key] = value;
  std::size_t data_size = 0;
  for (const auto& [name, tensor] : contents.tensors) {
    if (name == metadata_key || !tensor.defined()) {
      throw Error("{}: cannot be written: tensor {} is absent, or its name is reserved", file,
                  detail::shown(name));
    }
    detail::Json& entry = header[name];
    entry["dtype"] = "F32";
    entry["shape"] = std::vector<Index>(tensor.shape().begin(), tensor.shape().end());
    entry["data_offsets"] = {data_size, data_size + tensor.values().size_bytes()};
    data_size += tensor.values().size_bytes();
  }
  std::string text = detail::json_text(header);
  text.resize((text.size() + 7) / 8 * 8, ' ');  // aligns the data, for readers that map the file
  const std::uint64_t length = text.size();
  if (length > max_header_bytes) throw Error("{}: cannot be written: its header exceeds 100 MB", file);

  std::string bytes(reinterpret_cast<const char*>(&length), sizeof length);
  bytes.reserve(sizeof length + length + data_size);
  bytes += text;
  for (const auto& [name, tensor] : contents.tensors) {
    bytes.append(reinterpret_cast<const char*>(tensor.data()), tensor.values().size_bytes());
  }
  detail::replace_file(file, bytes);
}

}  // namespace heed
