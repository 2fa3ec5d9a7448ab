// An archive is sent as a header with everything but its tensors' values, and then those values.
#include <cstring>
#include <heed/core/detail/collectives.hpp>
#include <heed/core/ranks.hpp>
#include <type_traits>

namespace heed::detail::collective {
namespace {

template <std::size_t Kind = 0>
Archive::Value blank_value(std::size_t kind) {
  if constexpr (Kind + 1 < std::variant_size_v<Archive::Value>) {
    if (kind != Kind) return blank_value<Kind + 1>(kind);
  }
  return Archive::Value(std::in_place_index<Kind>);
}

/// Packing and unpacking are the same code: `pass` appends a value on rank 0, and fills it in on the others.
struct Serializer {
  bool packs = this_rank() == 0;
  std::vector<std::byte> header;
  std::size_t unpacked = 0;
  std::vector<std::span<std::byte>> tensors;

  template <class Number>
    requires std::is_arithmetic_v<Number>
  void pass(Number& number) {
    if (packs) {
      header.resize(header.size() + sizeof number);
      std::memcpy(&header[header.size() - sizeof number], &number, sizeof number);
    } else {
      std::memcpy(&number, &header[unpacked], sizeof number);
      unpacked += sizeof number;
    }
  }

  /// A string or a vector.
  template <class List>
    requires requires(List list) { list.resize(0); }
  void pass(List& list) {
    std::size_t size = list.size();
    pass(size);
    list.resize(size);
    for (auto& item : list) pass(item);
  }

  void pass(Tensor& tensor) {
    std::vector<Index> sizes(tensor.shape().begin(), tensor.shape().end());
    pass(sizes);
    if (!packs) tensor = Tensor::empty(Shape(sizes));
    tensors.push_back(std::as_writable_bytes(std::span(tensor.mutable_data(), tensor.size())));
  }

  void pass(Archive& archive) {
    std::vector<std::string> paths;
    for (const auto& entry : archive.entries()) paths.push_back(entry.first);
    pass(paths);
    for (const std::string& path : paths) {
      Archive::Value value = packs ? archive.entries().at(path) : Archive::Value();
      std::size_t kind = value.index();
      pass(kind);
      if (!packs) value = blank_value(kind);
      std::visit([this](auto& content) { this->pass(content); }, value);
      if (!packs) archive.set(path, std::move(value));
    }
  }
};

}  // namespace

void broadcast(Archive& archive) {
  if (rank_count() == 1) return;
  Serializer serializer;
  if (serializer.packs) serializer.pass(archive);
  serializer.header.resize(
      static_cast<std::size_t>(gather({static_cast<double>(serializer.header.size())}).front()[0]));
  broadcast(std::vector{std::span(serializer.header)});
  if (!serializer.packs) {
    archive = {};
    serializer.pass(archive);
  }
  broadcast(serializer.tensors);
}

}  // namespace heed::detail::collective
