// A launch's grid and block.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/index_terms.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

Lead grid_along(const Scene& scene, int axis) { return scene.launch->setting(0).member(axis_member(axis)); }
Lead block_along(const Scene& scene, int axis) { return scene.launch->setting(1).member(axis_member(axis)); }

std::string rounded_up(std::string_view dividend, std::string_view divisor) {
  const std::optional<int64_t> number = parse_whole_number(divisor);
  if (number) return fmt::format("({} + {}) / {}", as_operand(dividend, "+"), *number - 1, divisor);
  return fmt::format("({} + {} - 1) / {}", as_operand(dividend, "+"), as_operand(divisor, "+"),
                     as_operand(divisor, ""));
}

// The outermost one in the grid's size, with the ceil() that came too late for it.
struct Division {
  Lead whole;
  Lead quotient;
};

std::optional<Division> division_in(const Scene& scene, const Lead& blocks) {
  const Leads origins = scene.flow.expressions(blocks);
  if (origins.empty()) return std::nullopt;
  Division division{origins.back(), origins.back()};
  if (division.whole->is(Kind::call, "ceil ceilf") && division.whole->argument(0) != nullptr) {
    const Leads inner = scene.flow.expressions(division.whole.at(division.whole->argument(0)));
    division.quotient = inner.back();
    if (!division.whole->holds(*division.quotient.node)) division.whole = division.quotient;
    if (division.whole->parent->kind == Kind::cast) division.whole.node = division.whole->parent;
  }
  return division.quotient->is(Kind::binary, "/") ? std::optional(division) : std::nullopt;
}

std::optional<Splice> round_division(const Scene& scene, int axis, std::optional<int64_t> due) {
  const std::optional<Division> division = division_in(scene, grid_along(scene, axis));
  if (!division) return std::nullopt;
  const Lead& quotient = division->quotient;
  const Node& numerator = quotient->kid(0);
  // `ceil((float)n) / block` has its parenthesis in the wrong place.
  if (numerator.is(Kind::call, "ceil ceilf") && numerator.argument(0) != nullptr)
    return replace(*quotient.node,
                   with_part(numerator, *numerator.argument(0),
                             fmt::format("{} / {}", numerator.argument(0)->text, quotient->kid(1).text)));
  const int64_t dividend = scene.values.of(quotient.at(&numerator)).value_or(0);
  const int64_t divisor = scene.values.of(quotient.at(quotient->kids[1])).value_or(0);
  const bool is_rounded = bare(quotient->kid(0)).is(Kind::binary, "+ -");
  if (is_rounded || (dividend > 0 && divisor > 0 &&
                     due.value_or(ceil_div(dividend, divisor)) != ceil_div(dividend, divisor)))
    return std::nullopt;
  return replace_expression(*division->whole.node, rounded_up(quotient->kid(0).text, quotient->kid(1).text));
}

// From the size that the threads must cover.
std::optional<Splice> cover_anew(const Scene& scene, int axis, const Reach& reach) {
  const Leads places = places_to_change(scene, grid_along(scene, axis));
  const Call* allocation = scene.allocation_of(scene.finding.buffer_id);
  if (places.empty() || allocation == nullptr || reach.thread_span != 1) return std::nullopt;
  const Lead model = &reach == scene.finding.facts.reaches.data() || !allocation->height ? allocation->width
                                                                                         : allocation->height;
  const auto size = spell(scene, reach.room, places.front(), {model});
  const auto threads =
      spell(scene, along(scene.shape().block, axis), places.front(), {block_along(scene, axis)});
  if (!size || !threads) return std::nullopt;
  return replace_expression(*places.front().node, *threads == "1" ? *size : rounded_up(*size, *threads));
}

void enlarge_grid(const Scene& scene, Proposals& proposals) {
  const std::optional<LaunchShape>& due = scene.finding.facts.due_shape;
  Splices splices;
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_short = due && along(due->grid, axis) != along(scene.shape().grid, axis);
    // An axis that happens to divide evenly is rounded up with the rest.
    std::optional<Splice> splice =
        round_division(scene, axis, due ? std::optional(along(due->grid, axis)) : std::nullopt);
    for (const Reach& reach : scene.finding.facts.reaches) {
      if (!splice && is_short && reach.launch_axis == axis) splice = cover_anew(scene, axis, reach);
    }
    if (splice) splices.push_back(*splice);
  }
  proposals.push_back(
      {"launch enough blocks, rounding up", splices, scene.has(Cause::grid_too_small) ? 0 : 1});
  const std::optional<Division> division = division_in(scene, grid_along(scene, 0));
  if (scene.shape().grid.x != 0 || !division || statement_of(*scene.launch->call.node) == nullptr) return;
  for (const Node* name : all_in(division->quotient->kid(0), Kind::name)) {
    const Node& statement = *statement_of(*scene.launch->call.node);
    if (scene.values.of({name}).value_or(0) == 0 && scene.tree.is_valid_at(*name, statement))
      proposals.push_back(
          {"launch only if there is work", {prepend(statement, fmt::format("if ({} > 0) ", name->text))}, 1});
  }
}

// The sizes that the grid is worked out from change places, and the block's stay with their axes.
void exchange_axes(const Scene& scene, Proposals& proposals) {
  const size_t setting = scene.shape().block_count() == 1 ? 1 : 0;
  const Leads x = scene.flow.expressions(scene.launch->setting(setting).member("x"));
  const Leads y = scene.flow.expressions(scene.launch->setting(setting).member("y"));
  if (x.empty() || y.empty()) return;
  const auto size_in = [&](const Leads& origins) -> const Node* {
    for (const Node* node : all_in(*origins.back().node)) {
      const bool is_size = node->kind == Kind::name || node->kind == Kind::member;
      if (is_size && std::ranges::count(scene.finding.facts.reaches, scene.values.of(origins.back().at(node)),
                                        &Reach::room) > 0)
        return node;
    }
    return nullptr;
  };
  const bool has_sizes = setting == 0 && size_in(x) != nullptr && size_in(y) != nullptr;
  proposals.push_back(
      {"size x by the columns and y by the rows",
       has_sizes ? exchange(*size_in(x), *size_in(y)) : exchange(*x.front().node, *y.front().node)});
}

// Whether an array's size is worked out from it, so that changing it would change the problem.
bool gives_a_size(const Scene& scene, const Node& number) {
  return std::ranges::any_of(scene.read.calls, [&](const Call& call) {
    return std::ranges::any_of(Leads{call.width, call.height, call.depth}, [&](const Lead& size) {
      return std::ranges::count(scene.flow.slice(size), &number, &Lead::node) > 0;
    });
  });
}

// Where the grid and the tiles follow from the block's size, only that changes.
void shrink_block(const Scene& scene, const LaunchShape& due, Proposals& proposals) {
  Splices at_origin;
  Splices at_launch;
  bool can_follow = true;
  for (int axis = 0; axis < 3; ++axis) {
    const std::string threads = std::to_string(along(due.block, axis));
    const Leads origins = scene.flow.expressions(block_along(scene, axis));
    const Leads blocks = scene.flow.expressions(grid_along(scene, axis));
    if (along(due.block, axis) == along(scene.shape().block, axis) || origins.empty()) continue;
    const Node& number = *origins.back().node;
    can_follow = can_follow && number.kind == Kind::number && !gives_a_size(scene, number) &&
                 std::ranges::count(scene.flow.slice(grid_along(scene, axis)), &number, &Lead::node) > 0;
    at_origin.push_back(replace(number, threads));
    if (blocks.empty() || !scene.tree.is_valid_at(*origins.front().node, *blocks.front().node)) continue;
    const std::string all = blocks.front()->text == "1" ? std::string(origins.front()->text)
                                                        : product_text({blocks.front(), origins.front()});
    extend(at_launch, {replace(*origins.front().node, threads),
                       replace_expression(*blocks.front().node, rounded_up(all, threads))});
  }
  if (can_follow) proposals.push_back({"use smaller blocks, which the grid follows", at_origin});
  // Threads that work together cannot be parted.
  const KernelInfo& code = *scene.launched->record.kernel;
  const bool takes_whole_blocks =
      code.reads_block_index[0] && scene.kernel != nullptr && !mentions(*scene.kernel, "blockDim");
  if (code.barriers.empty() && code.shared_arrays.empty() && !takes_whole_blocks)
    proposals.push_back({"use smaller blocks, and more of them", at_launch, 1});
}

void drop_axis(const Scene& scene, const LaunchShape& due, Proposals& proposals) {
  for (const size_t setting : {0U, 1U}) {
    for (int axis = 0; axis < 3; ++axis) {
      const bool is_idle = along(setting == 0 ? due.grid : due.block, axis) !=
                           along(setting == 0 ? scene.shape().grid : scene.shape().block, axis);
      const Leads origins =
          is_idle ? scene.flow.expressions(scene.launch->setting(setting).member(axis_member(axis)))
                  : Leads();
      // With nothing to compare it with, a launch of one thread or block would only be quiet.
      const bool has_rival =
          axis > 0 || std::ranges::any_of(proposals, [](const Proposal& other) { return other.rank == 1; });
      if (!origins.empty() && has_rival)
        proposals.push_back(
            {"launch without the axis that nothing uses", {replace(*origins.front().node, "1")}, 1});
    }
  }
}

// The kernel takes its row from threadIdx.y, and the block has no rows.
void fold_block(const Scene& scene, Proposals& proposals) {
  const Index3 extent = scene.buffer->layout.extent;
  const Call* allocation = scene.allocation_of(scene.buffer->id);
  if (allocation == nullptr || scene.shape().block != Index3{extent.x * extent.y, 1, 1} ||
      !scene.launched->record.kernel->reads_thread_index[1] || extent.y == 1)
    return;
  const Lead block = scene.launch->setting(1);
  Wish wish{allocation->width};
  for (const Lead& part : scene.flow.slice(allocation->width)) {
    if (scene.values.of(part) == extent.x && part->kind != Kind::size_of &&
        scene.values.of(wish.model) != extent.x)
      wish.model = part;
  }
  const auto width = spell(scene, extent.x, block, wish);
  const auto height = spell(scene, extent.y, block, {allocation->height});
  if (width && height)
    proposals.push_back({"give the block the rows that the kernel expects",
                         {replace(*block.node, fmt::format("dim3({}, {})", *width, *height))}});
}

}  // namespace

void mend_launches(const Scene& scene, Proposals& proposals) {
  if (scene.launch == nullptr || !scene.launch->setting(1)) return;
  const std::optional<LaunchShape>& due = scene.finding.facts.due_shape;
  if (scene.has(Cause::launch_arguments_swapped)) {
    proposals.push_back({"put the grid first and the block second",
                         exchange(*scene.launch->setting(0).node, *scene.launch->setting(1).node)});
  } else if (scene.has(Cause::grid_too_small)) {
    enlarge_grid(scene, proposals);
  } else if (scene.has(Cause::axes_swapped) && due) {
    exchange_axes(scene, proposals);
    enlarge_grid(scene, proposals);
  } else if (scene.has(Cause::unused_axis) && due) {
    drop_axis(scene, *due, proposals);
  } else if (scene.has(Code::invalid_launch) && due) {
    shrink_block(scene, *due, proposals);
  } else if (scene.buffer != nullptr && is_about_addresses(scene.finding.code)) {
    fold_block(scene, proposals);
  }
}

}  // namespace stridescope::repair
