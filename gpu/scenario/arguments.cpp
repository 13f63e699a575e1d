#include "gpu/scenario/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/model/wording.h"
#include "gpu/scenario/data/elements.h"

namespace stridescope {
namespace {

using CppKind = CppType::Kind;

std::string declaration_of(const CppField& field) {
  return field.name.empty() ? field.type->name : field.type->name + " " + field.name;
}

std::string declarations_of(const std::vector<CppField>& fields) {
  return join(transformed(fields, declaration_of), ", ");
}

std::vector<CppField> members_of(const CppField& whole) {
  const CppType& type = *whole.type;
  std::vector<CppField> members = type.fields;
  for (int64_t index = 0; index < type.count; ++index)
    members.push_back(
        {fmt::format("{}[{}]", whole.name, index), type.element, index * type.element->size_bytes});
  return members;
}

bool fits_in_field(int64_t number, const CppField& field) {
  const int64_t bits = field.type->name == "bool" ? 1
                       : field.bits != 0          ? field.bits
                                                  : 8 * field.type->size_bytes;
  // Values are signed, so a negative one is the only way to write the upper half of 64 bits.
  if (bits >= 64) return true;
  const int64_t values = int64_t{1} << std::min<int64_t>(bits, 62);
  const bool is_signed = field.type->scalar == ScalarKind::signed_integer;
  // An enumeration's sign is not known.
  const bool may_be_unsigned = !is_signed || field.type->kind == CppKind::enumeration;
  return number >= (is_signed ? -values / 2 : 0) && number < (may_be_unsigned ? values : values / 2);
}

void store_integer(int64_t number, const CppField& field, std::span<std::byte> bytes) {
  const auto count = static_cast<size_t>(field.bits != 0 ? field.bits : 8 * field.type->size_bytes);
  for (size_t bit = 0; bit < count; ++bit) {
    const size_t at = static_cast<size_t>(field.first_bit) + bit;
    if (at / 8 < bytes.size() && ((number >> std::min<size_t>(bit, 63)) & 1) != 0)
      bytes[at / 8] |= std::byte{1} << (at % 8);
  }
}

struct ArgumentConverter {
  const Scenario& scenario;
  size_t launch;
  size_t position;  // From 1.
  Resolver& resolver;
  const BindTexture& bind_texture;
  std::vector<std::string>& remarks;

  [[noreturn]] void refuse(const ArgumentSpec& argument, const CppField& field,
                           const std::string& problem) const {
    throw UserError(scenario_line(scenario, argument.value.line),
                    fmt::format("argument {} of {}: `{}` {}", position, scenario.launches[launch].kernel,
                                declaration_of(field), problem));
  }

  void convert(const ArgumentSpec& argument, const CppField& field, std::span<std::byte> bytes) const {
    const CppType& type = *field.type;
    const bool compound = type.kind == CppKind::record || type.kind == CppKind::array;
    if (argument.is_list) {
      if (!compound && !argument.fields.empty()) refuse(argument, field, "takes one value, not a list");
      fill_members(argument, field, bytes);
    } else if (const BufferSpec* buffer = resolver.find_buffer(argument.value.text);
               buffer != nullptr && type.name == "cudaPitchedPtr") {
      const Layout& layout = resolver.layout(*buffer);
      const std::vector<int64_t> words{evaluate(argument).bits, layout.pitch_bytes(), layout.row_bytes(),
                                       layout.extent.y};
      std::memcpy(bytes.data(), words.data(), words.size() * sizeof(int64_t));
    } else if (buffer != nullptr && bind_texture && type.kind == CppKind::number &&
               type.scalar == ScalarKind::unsigned_integer && type.size_bytes == sizeof(DeviceAddress)) {
      store_integer(static_cast<int64_t>(bind_texture(*buffer)), field, bytes);
    } else if (compound) {
      if (members_of(field).size() != 1 && type.name != "dim3")
        refuse(argument, field, fmt::format("takes a list of {}", members_in_words(field)));
      fill_members({.value = argument.value, .fields = {argument}, .is_list = true}, field, bytes);
    } else if (type.kind == CppKind::pointer) {
      store_pointer(argument, field, bytes);
    } else {
      store_number(argument, field, bytes);
    }
  }

  static std::string members_in_words(const CppField& field) {
    if (field.type->kind == CppKind::array) return counted(field.type->count, "value");
    return fmt::format("{} ({})", counted(std::ssize(field.type->fields), "field"),
                       declarations_of(field.type->fields));
  }

  // An empty list leaves zeros, as {} does in C++.
  void fill_members(ArgumentSpec list, const CppField& field, std::span<std::byte> bytes) const {
    const std::vector<CppField> members = members_of(field);
    if (field.type->name == "dim3" && list.fields.size() < 3) list.fields.resize(3, {{"1", list.value.line}});
    if (list.fields.size() != members.size() && !list.fields.empty())
      refuse(list, field,
             fmt::format("takes a list of {}, but this one has {}", members_in_words(field),
                         list.fields.size()));
    for (size_t index = 0; index < list.fields.size(); ++index)
      convert(list.fields[index], members[index],
              bytes.subspan(static_cast<size_t>(members[index].offset_bytes)));
  }

  [[nodiscard]] Value evaluate(const ArgumentSpec& argument) const {
    return resolver.compile(argument.value, {.launch = launch, .addresses = true}).value();
  }

  void store_pointer(const ArgumentSpec& argument, const CppField& field, std::span<std::byte> bytes) const {
    const Value value = evaluate(argument);
    if (value.kind != ValueKind::pointer && value != Value::of_integer(0))
      refuse(argument, field, fmt::format("takes a buffer, but `{}` is a number", argument.value.text));
    store_integer(value.bits, field, bytes);
    const BufferSpec* buffer = resolver.find_buffer(argument.value.text);
    if (buffer == nullptr || !field.type->element) return;
    const ElementType& given = resolver.type(*buffer);
    const ElementType wanted = element_type_of(*field.type->element);
    const auto is_typed = [](const ElementType& type) {
      return type.kind != ScalarKind::opaque && type.scalar_bytes > 1;
    };
    if (is_typed(given) && is_typed(wanted) &&
        (given.scalar_bytes != wanted.scalar_bytes ||
         (given.kind == ScalarKind::floating) != (wanted.kind == ScalarKind::floating))) {
      remarks.push_back(fmt::format("{} holds {}, but {} takes it as `{}`.", buffer->name, given.name,
                                    scenario.launches[launch].kernel, declaration_of(field)));
    }
  }

  void store_number(const ArgumentSpec& argument, const CppField& field, std::span<std::byte> bytes) const {
    const CppType& type = *field.type;
    const Value value = evaluate(argument);
    if (type.kind == CppKind::other)
      refuse(argument, field, "has a type that a scenario cannot give a value to");
    if (value.kind == ValueKind::pointer)
      refuse(argument, field, fmt::format("takes a number, but `{}` is an address", argument.value.text));
    if (is_floating(type.scalar)) {
      store_channel({type.name, type.scalar, type.size_bytes, 1}, value, bytes);
      return;
    }
    const std::optional<int64_t> number = value.as_whole_number();
    if (!number || !fits_in_field(*number, field)) refuse(argument, field, "cannot hold " + value.text());
    store_integer(*number, field, bytes);
  }
};

}  // namespace

std::vector<CppField> parameters_for(const Scenario& scenario, size_t launch,
                                     std::vector<CppField> parameters, Resolver& resolver) {
  const LaunchSpec& spec = scenario.launches[launch];
  if (!spec.names.empty() && spec.names.size() != parameters.size())
    throw UserError(scenario_line(scenario, spec.line),
                    fmt::format("{} takes {}, but `names` has {}", spec.kernel,
                                counted(std::ssize(parameters), "argument"), spec.names.size()));
  for (size_t index = 0; index < std::min(parameters.size(), spec.args.size()); ++index) {
    CppField& parameter = parameters[index];
    if (!spec.names.empty()) parameter.name = spec.names[index];
    const CppType& given = *parameter.type;
    if (!given.name.starts_with('.') || given.kind != CppKind::number || spec.args[index].is_list) continue;
    const Value value =
        resolver.compile(spec.args[index].value, {.launch = launch, .addresses = true}).value();
    CppType type = given;
    if (value.kind == ValueKind::pointer && given.size_bytes == sizeof(DeviceAddress)) {
      type = {CppKind::pointer, "pointer", given.size_bytes};
    } else if (value.kind == ValueKind::floating && given.size_bytes > 1 &&
               (given.name.starts_with(".b") || is_floating(given.scalar))) {
      type.scalar = ScalarKind::floating;
    } else if (!is_floating(given.scalar) && value.as_whole_number() < 0) {
      type.scalar = ScalarKind::signed_integer;
    }
    parameter.type = std::make_shared<const CppType>(std::move(type));
  }
  return parameters;
}

std::vector<Bytes> convert_arguments(const Scenario& scenario, size_t launch,
                                     const std::vector<CppField>& parameters, Resolver& resolver,
                                     const BindTexture& bind_texture, std::vector<std::string>& remarks) {
  const LaunchSpec& spec = scenario.launches[launch];
  if (spec.args.size() != parameters.size()) {
    throw UserError(
        scenario_line(scenario, spec.args.empty() ? spec.line : spec.args.front().value.line),
        fmt::format("{}({}) takes {}, but `args` has {}", spec.kernel, declarations_of(parameters),
                    counted(std::ssize(parameters), "argument"), spec.args.size()));
  }
  std::vector<Bytes> arguments;
  for (size_t index = 0; index < parameters.size(); ++index) {
    Bytes& bytes = arguments.emplace_back(static_cast<size_t>(parameters[index].type->size_bytes));
    ArgumentConverter{scenario, launch, index + 1, resolver, bind_texture, remarks}.convert(
        spec.args[index], parameters[index], bytes);
  }
  return arguments;
}

}  // namespace stridescope
