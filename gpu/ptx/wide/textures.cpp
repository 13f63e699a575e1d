// tex, tld4, suld and sust. A handle is the address of a TextureRecord.
#include <algorithm>
#include <array>

#include "gpu/ptx/wide/wide.h"

namespace stridescope::ptx {
namespace {

// The bits of a register, or of a constant that is read as a float.
Operand float_bits(const Operand& value) {
  return value.kind == Operand::Kind::reg ? value : as_operand(constant_bits(value, Type::f32));
}

struct Geometry {
  std::string_view modifier;
  size_t axes;
  bool is_layered;
  std::string_view routine;
};

constexpr auto geometries = std::to_array<Geometry>({{"1d", 1, false, "sample_line"},
                                                     {"a1d", 1, true, "sample_line"},
                                                     {"2d", 2, false, "sample_plane"},
                                                     {"a2d", 2, true, "sample_plane"},
                                                     {"3d", 3, false, "sample_volume"},
                                                     {"cube", 3, false, "sample_cube"},
                                                     {"acube", 3, true, "sample_cube"}});

// [handle, {layer, x, y, z}], less what the geometry lacks.
struct TexelPlace {
  const Geometry* geometry;
  Operand handle;
  Operand layer = as_operand(0);
  std::array<Operand, 3> at{as_operand(0), as_operand(0), as_operand(0)};
};

std::optional<TexelPlace> texel_place(const Instruction& instruction, const Operand& address) {
  const auto* geometry = std::ranges::find_if(
      geometries, [&](const Geometry& known) { return instruction.has(known.modifier); });
  if (geometry == geometries.end() || address.kind != Operand::Kind::address || address.items.size() != 2)
    return std::nullopt;
  std::span<const Operand> coordinates = items_of(address.items[1]);
  if (coordinates.size() < geometry->axes + (geometry->is_layered ? 1 : 0)) return std::nullopt;
  TexelPlace place{geometry, address.items[0]};
  if (geometry->is_layered) place.layer = coordinates.front();
  std::ranges::copy(coordinates.subspan(geometry->is_layered ? 1 : 0, geometry->axes), place.at.begin());
  return place;
}

// Reports the coordinate that a routine's result holds.
void mark_stray(WideCode& code, const Operand& stray, const Operand& is_stray, bool traps) {
  code.add("mark", {stray, as_operand(traps ? 1 : 0)}, static_cast<int>(MarkKind::leaves_texture)).guard =
      is_stray;
}

}  // namespace

// No texture has mipmaps, so a level or a gradient changes nothing.
bool lower_texture_fetch(const Instruction& fetch, WideCode& code) {
  const std::vector<Type> types = fetch.types();
  const size_t operands = fetch.has("grad") ? 4 : fetch.has("level") ? 3 : 2;
  if (fetch.operands.size() != operands || types.size() != 2 || size_bytes(types[0]) != 4 || !fetch.has("v4"))
    return false;
  const std::optional<TexelPlace> place = texel_place(fetch, fetch.operands[1]);
  if (!place || fetch.operands[0].kind != Operand::Kind::list || fetch.operands[0].items.size() != 4)
    return false;
  const auto& [geometry, handle, layer, at] = *place;
  std::vector<Operand> words;
  if (types[1] != Type::f32) {
    if (geometry->modifier != "1d") return false;
    words = code.call("fetch_texel", {handle, at[0]});
    mark_stray(code, words[2], code.test("setp.ne.u64", words[2], 0), false);
  } else if (fetch.opcode == "tld4") {
    if (geometry->axes != 2) return false;
    const size_t channel = std::string_view("rgba").find(fetch.modifiers.front());
    words = code.call("gather", {handle, float_bits(at[0]), float_bits(at[1]), layer, as_operand(channel)});
  } else {
    words = code.call(geometry->routine,
                      {handle, float_bits(at[0]), float_bits(at[1]), float_bits(at[2]), layer});
  }
  code.unpack(fetch.operands[0].items, words);
  return true;
}

bool lower_surface_access(const Instruction& access, WideCode& code) {
  const bool loads = access.opcode == "suld";
  if (access.operands.size() != 2 || access.types().size() != 1 || !access.has("b")) return false;
  const std::optional<TexelPlace> place = texel_place(access, access.operands[loads ? 1 : 0]);
  if (!place) return false;
  const Operand& values = access.operands[loads ? 0 : 1];
  const Type type = access.types()[0];
  const size_t count = items_of(values).size();
  const std::vector<Operand> found =
      code.call("locate_texel", {place->handle, place->at[0], place->at[1],
                                 place->geometry->is_layered ? place->layer : place->at[2],
                                 as_operand(static_cast<int>(count) * size_bytes(type))});
  const Operand address = Operand::of_address(found[0], 0);
  const Operand is_outside = code.test("setp.ne.u64", found[1], 0);
  const auto add_access = [&](std::string_view more, const Operand& where) {
    // A handle that leads to no descriptor has no memory either.
    const Operand guard = code.test("setp.ne.and.u64", found[0], 0, where);
    code.add((loads ? "ld" : "st") + std::string(".global.site::surface") + std::string(more) +
                 (count > 1 ? ".v" + std::to_string(count) : "") + "." + std::string(name_of(type)),
             loads ? std::vector{values, address} : std::vector{address, values})
        .guard = guard;
  };
  for (const Operand& value : loads ? items_of(values) : std::span<const Operand>())
    code.add("mov.b" + std::to_string(8 * std::max(2, size_bytes(type))), {value, as_operand(0)});
  add_access("", negated(is_outside));
  if (access.has("clamp")) add_access(".site::moved", is_outside);
  if (access.has("trap")) mark_stray(code, found[1], is_outside, true);
  return true;
}

}  // namespace stridescope::ptx
