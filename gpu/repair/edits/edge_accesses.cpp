// Guards one access, where its thread must go on: to a barrier, or to its other neighbours.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/index_terms.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

struct Coordinate {
  std::string text;
  int64_t lowest = 0;
  int64_t highest = 0;
  std::string bound;
  int64_t room = 0;

  [[nodiscard]] bool strays() const { return lowest < 0 || highest >= room; }
};

std::optional<Coordinate> coordinate_of(const Scene& scene, const std::vector<Term>& terms, int64_t room,
                                        const std::optional<std::string>& bound) {
  Coordinate coordinate{sum_text(terms), 0, 0, bound.value_or(""), room};
  for (const Term& term : terms) {
    const std::optional<int64_t> lowest = scene.values.lowest(term.lead);
    const std::optional<int64_t> highest = scene.values.highest(term.lead);
    if (!lowest || !highest) return std::nullopt;
    coordinate.lowest += term.is_subtracted ? -*highest : *lowest;
    coordinate.highest += term.is_subtracted ? -*lowest : *highest;
  }
  return coordinate;
}

// The index as one coordinate, or as a row and a column; with the text that multiplies the row.
struct Position {
  std::vector<Coordinate> coordinates;
  std::string step;
};

// A size that the kernel is told, as opposed to a tile's.
bool is_row_length(const Scene& scene, const Term& term, int64_t elements) {
  const int64_t step =
      term.steps.size() == 1 && term.varying.size() == 1 ? scene.values.of(term.steps[0]).value_or(0) : 0;
  return step > 1 && elements % step == 0 && step != scene.shape().block.x &&
         !is_built_in(*term.steps[0].node) && term.steps[0]->kind != Kind::number &&
         name_for(scene, elements / step, term.lead);
}

std::optional<Position> position_of(const Scene& scene, const Lead& access) {
  const Layout& layout = scene.buffer->layout;
  const bool is_pitched = scene.buffer->kind == BufferKind::pitched;
  const int64_t element_bytes =
      scene.values.size_of_type(pointee_type(scene.flow, access->kid(0))).value_or(layout.element_bytes);
  int64_t room = (is_pitched ? layout.row_bytes() : scene.buffer->size_bytes) / element_bytes;
  std::vector<Term> terms = terms_of(scene, access.at(access->kids[1]));
  const auto row = std::ranges::find_if(
      terms, [&](const Term& term) { return !is_pitched && is_row_length(scene, term, room); });
  Position position;
  std::optional<std::string> bound =
      spell(scene, room, access, {{}, is_pitched ? ParameterRole::width : ParameterRole::count});
  if (row != terms.end()) {
    const int64_t step = scene.values.of(row->steps[0]).value_or(1);
    const auto rows = coordinate_of(scene, terms_of(scene, row->varying[0]), room / step,
                                    name_for(scene, room / step, access, {{}, ParameterRole::height}));
    if (!rows) return std::nullopt;
    position = {{*rows}, std::string(row->steps[0]->text)};
    bound = position.step;
    room = step;
    terms.erase(row);
  }
  const auto column = coordinate_of(scene, terms, room, bound);
  if (!column || !bound) return std::nullopt;
  position.coordinates.push_back(*column);
  return position;
}

// threadIdx and blockIdx would make it unsigned.
std::string signed_text(const Coordinate& coordinate) {
  return contains(coordinate.text, "Idx.") ? fmt::format("(int)({})", coordinate.text) : coordinate.text;
}

std::string condition_of(const Position& position) {
  std::vector<std::string> tests;
  for (const Coordinate& each : position.coordinates) {
    if (each.lowest < 0) tests.push_back(signed_text(each) + " >= 0");
    if (each.highest >= each.room) tests.push_back(each.text + " < " + each.bound);
  }
  return join(tests, " && ");
}

std::string clamped_index(const Position& position) {
  const std::vector<std::string> parts = transformed(position.coordinates, [](const Coordinate& each) {
    const std::string low = each.lowest < 0 ? fmt::format("max({}, 0)", signed_text(each)) : each.text;
    return each.highest >= each.room
               ? fmt::format("min({}, {} - 1)", each.lowest < 0 ? low : signed_text(each), each.bound)
               : low;
  });
  return parts.size() == 1 ? parts[0]
                           : fmt::format("{} * {} + {}", as_operand(parts[0], "*"), position.step, parts[1]);
}

bool writes_global_memory(const Scene& scene, const Node& statement) {
  if (statement.kind != Kind::statement || statement.kids.empty()) return false;
  const Node& action = statement.kid(0);
  if (action.kind == Kind::call) return action.word.starts_with("atomic");
  const Node* target = action.kind == Kind::assignment && action.kid(0).kind == Kind::subscript
                           ? scene.tree.declaration_of(action.kid(0).kid(0))
                           : nullptr;
  return target != nullptr && target->stars > 0;
}

struct Edits {
  Splices skipped;
  Splices zeroed;
  Splices clamped;
  bool reaches_for_neighbours = false;
};

void add_access(const Scene& scene, const Lead& access, Edits& edits) {
  const Node* statement = statement_of(*access.node);
  const std::optional<Position> position =
      access->kind == Kind::subscript && statement != nullptr ? position_of(scene, access) : std::nullopt;
  if (!position || std::ranges::none_of(position->coordinates, &Coordinate::strays)) return;
  // Surplus threads only fill the last tile up.
  const auto is_surplus = [&](const Coordinate& each) {
    return std::ranges::any_of(std::array{scene.shape().block.x, scene.shape().block.y}, [&](int64_t tile) {
      return tile > 1 && each.lowest == 0 && (each.highest + 1) % tile == 0 &&
             (each.highest - each.room < tile || scene.has(Cause::missing_guard));
    });
  };
  const bool is_shifted = std::ranges::any_of(
      position->coordinates, [&](const Coordinate& each) { return each.strays() && !is_surplus(each); });
  edits.reaches_for_neighbours = edits.reaches_for_neighbours || is_shifted;
  const std::string condition = condition_of(*position);
  if (edits.skipped.empty() && writes_global_memory(scene, *statement))
    edits.skipped = {prepend(*statement, fmt::format("if ({}) ", condition))};
  if (access->parent->kind == Kind::assignment && access->parent->kids[0] == access.node) return;
  edits.zeroed.push_back(
      replace_expression(*access.node, fmt::format("{} ? {} : 0", condition, access->text)));
  edits.clamped.push_back(replace(access->kid(1), clamped_index(*position)));
}

}  // namespace

void guard_accesses(const Scene& scene, Proposals& proposals) {
  if (scene.kernel == nullptr || scene.buffer == nullptr || !is_about_addresses(scene.finding.code)) return;
  const bool has_barriers = !scene.launched->record.kernel->barriers.empty();
  if (!scene.has(Cause::missing_guard) && (scene.finding.cause || !has_barriers)) return;
  Edits edits;
  for (const Lead& access : scene.accesses()) add_access(scene, access, edits);
  const Proposal skipped{"let the threads beyond the edge skip this statement", edits.skipped, 4};
  const Proposal zeroed{"take zero for what lies beyond the edge", edits.zeroed, 5};
  const Proposal clamped{"take the nearest element for what lies beyond the edge", edits.clamped, 5};
  // What a stencil is to see beyond the edge is the user's choice, so both are tried.
  if (edits.reaches_for_neighbours) {
    proposals.insert(proposals.end(), {zeroed, clamped});
    return;
  }
  // The surplus of a tile must not change the result. Zero leaves a sum alone, but not an extreme or a
  // product.
  const bool finds_extreme = mentions(*scene.kernel, "min max fminf fmaxf fmin fmax atomicMin atomicMax");
  const bool compares_values = std::ranges::any_of(all_in(*scene.kernel, Kind::binary), [](const Node* test) {
    return is_one_of(test->word, "< > <= >=") &&
           (test->kid(0).kind == Kind::subscript || test->kid(1).kind == Kind::subscript);
  });
  proposals.push_back(skipped);
  if (!finds_extreme && !compares_values && !mentions(*scene.kernel, "*=")) {
    proposals.push_back(zeroed);
  } else if (!mentions(*scene.kernel, "*=")) {
    proposals.insert(proposals.end(), {clamped, zeroed});
  }
}

}  // namespace stridescope::repair
