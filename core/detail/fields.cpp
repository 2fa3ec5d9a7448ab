#include <cmath>
#include <heed/core/detail/fields.hpp>
#include <heed/core/detail/printable.hpp>
#include <utility>

namespace heed::detail {
namespace {

struct FieldWriter {
  Archive::Value operator()(const TextField& field) const { return field.write(); }
  Archive::Value operator()(const auto* member) const { return *member; }
  Archive::Value operator()(const std::integral auto* member) const { return Index{*member}; }

  Archive::Value operator()(const float* member) const { return as_written(*member); }
};

struct FieldReader {
  const Archive& file;
  std::string path;

  void operator()(const TextField& field) const { field.read(file.text(path)); }
  void operator()(bool* member) const { *member = file.integer(path) != 0; }
  void operator()(Index* member) const { *member = file.integer(path); }
  void operator()(float* member) const { *member = static_cast<float>(file.real(path)); }
  void operator()(double* member) const { *member = file.real(path); }
  void operator()(std::string* member) const { *member = file.text(path); }
  void operator()(std::vector<double>* member) const { *member = file.reals(path); }
  void operator()(std::vector<Index>* member) const { *member = file.integers(path); }
  void operator()(int* member) const {
    if (!std::in_range<int>(file.integer(path))) throw Error("{} is out of range", path);
    *member = static_cast<int>(file.integer(path));
  }
};

bool is_omitted(const ConfigField& field, const Archive::Value& value) {
  const auto is_first = [&](const auto& own) {
    if constexpr (std::is_arithmetic_v<std::decay_t<decltype(own)>>) {
      return static_cast<double>(own) == field.first_value;
    } else {
      return own.size() == 0;
    }
  };
  return field.if_absent == ConfigField::omitted && std::visit(is_first, value);
}

}  // namespace

Fields joined(Fields first, const Fields& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void store(const Fields& fields, Archive& checkpoint) {
  for (const ConfigField& field : fields) {
    Archive::Value value = std::visit(FieldWriter(), field.member);
    if (!is_omitted(field, value)) checkpoint.set(fmt::format("config/{}", field.name), std::move(value));
  }
}

void restore(const Fields& fields, const Archive& checkpoint) {
  const auto clear = []<class Member>(const Member& member) {
    if constexpr (std::is_pointer_v<Member>) *member = {};
  };
  for (const ConfigField& field : fields) {
    const FieldReader reader{checkpoint, fmt::format("config/{}", field.name)};
    if (checkpoint.contains(reader.path)) {
      naming_source(checkpoint, [&] { std::visit(reader, field.member); });
    } else if (field.if_absent == ConfigField::zero) {
      std::visit(clear, field.member);
    }
  }
}

void check_range(std::string_view name, double value, double least, double most) {
  if (std::isnan(value) || value < least || value > most)
    throw Error("{} is {}, outside {} to {}", name, value, least, most);
}

}  // namespace heed::detail
