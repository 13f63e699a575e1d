#include "gpu/debugger/batch/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <tuple>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/debugger/batch/debugger_pool.h"
#include "gpu/model/shape_text.h"

namespace stridescope {
namespace {

enum class AxisKind : uint8_t { parameter, block, grid, align };

std::vector<std::string> parameter_names(const Input& input) {
  std::vector<std::string> names;
  if (const auto* scenario = std::get_if<Scenario>(&input)) {
    for (const NamedFormula& param : scenario->params) names.push_back(param.name);
  }
  return names;
}

AxisKind kind_of_axis(const Input& input, const std::string& name) {
  std::vector<std::string> names = parameter_names(input);
  if (std::ranges::count(names, name) > 0) return AxisKind::parameter;
  if (name == "block") return AxisKind::block;
  if (name == "grid") return AxisKind::grid;
  if (name == "align") return AxisKind::align;
  names.insert(names.end(), {"block", "grid", "align"});
  throw UserError(fmt::format("there is no `{}` to vary{}", name, suggest(name, names, "names")));
}

[[noreturn]] void fail_on_too_many() {
  throw UserError(fmt::format("a sweep is limited to {} combinations; vary fewer values", most_combinations));
}

void apply_axis_value(const SweepPlan& plan, const std::string& name, const std::string& value,
                      RunOptions& options) {
  const AxisKind kind = kind_of_axis(plan.input, name);
  if (kind == AxisKind::parameter) {
    std::erase_if(options.scenario.params, [&](const NamedFormula& param) { return param.name == name; });
    options.scenario.params.push_back({name, {value}});
  } else if (kind == AxisKind::align) {
    options.align_bytes = parse_whole_number(value);
    if (options.align_bytes.value_or(0) < 1)
      throw UserError(fmt::format("align takes numbers of bytes, not `{}`", value));
  } else {
    const std::optional<Index3> size = parse_dimensions(value);
    if (!size) throw UserError(fmt::format("{} takes sizes such as 256 or 16x8, not `{}`", name, value));
    ShapeOverride shape = options.scenario.shape.value_or(ShapeOverride{.launch = plan.launch});
    (kind == AxisKind::block ? shape.block : shape.grid) = size;
    options.scenario.shape = shape;
  }
}

void check_axes(const SweepPlan& plan) {
  for (const SweepAxis& axis : plan.axes) {
    if (std::ranges::count(plan.axes, axis.name, &SweepAxis::name) > 1)
      throw UserError(fmt::format("{} is varied twice", axis.name));
    RunOptions scratch;
    for (const std::string& value : axis.values) apply_axis_value(plan, axis.name, value, scratch);
  }
}

std::vector<std::string> values_of_combination(const std::vector<SweepAxis>& axes, size_t combination) {
  std::vector<std::string> values(axes.size());
  for (size_t axis = axes.size(); axis-- > 0; combination /= axes[axis].values.size())
    values[axis] = axes[axis].values[combination % axes[axis].values.size()];
  return values;
}

// A block may go into a macro and so mean compiling again: it changes slowest, wherever it is listed.
size_t combination_at_turn(const std::vector<SweepAxis>& axes, size_t total, size_t turn) {
  size_t inner = total;
  for (const SweepAxis& axis : axes) {
    const size_t count = axis.values.size();
    inner /= count;
    if (axis.name != "block") continue;
    const size_t others = turn % (total / count);
    return (others / inner * count + turn / (total / count)) * inner + others % inner;
  }
  return turn;
}

// Failures come before runs with no verdict, then fewer elements, fewer threads and the earlier combination.
using SweepRank = std::tuple<bool, double, double, size_t>;

SweepRank rank_of(const Run* run, size_t combination) {
  if (run == nullptr || run->verdict != Verdict::faulty) return {true, 0, 0, combination};
  const auto volume = [](Index3 size) {
    return static_cast<double>(size.x) * static_cast<double>(size.y) * static_cast<double>(size.z);
  };
  double elements = 0;
  double threads = 0;
  for (const Buffer& buffer : run->buffers) elements += volume(buffer.layout.extent);
  for (const LaunchSummary& launch : run->launches)
    threads += volume(launch.record.shape.grid) * volume(launch.record.shape.block);
  return {false, elements, threads, combination};
}

class SweepCollector {
 public:
  SweepCollector(const SweepPlan& plan, const SweepProgress& progress)
      : progress_(progress),
        result_{.axes = plan.axes,
                .verdicts = std::vector<std::optional<Verdict>>(combination_count(plan.axes))} {}

  // False if there is no use in going on.
  bool add(const SweepCase& tried) {
    const size_t combination = tried.combination;
    const std::scoped_lock lock(mutex_);
    const Verdict verdict = tried.run ? tried.run->verdict : Verdict::none;
    result_.verdicts[combination] = verdict;
    ++result_.tried;
    if (verdict == Verdict::faulty) ++result_.failed;
    if (verdict == Verdict::none) ++result_.undecided;

    const bool hopeless = verdict == Verdict::none && tried.run &&
                          (result_.undecided == result_.tried || has_finding(*tried.run, Code::timeout));
    const SweepRank rank = rank_of(tried.run.get(), combination);
    if (verdict != Verdict::clean && (!result_.shown || rank < shown_rank_)) {
      result_.shown = tried;
      shown_rank_ = rank;
    }
    if (progress_) progress_(result_, tried);
    return !hopeless;
  }

  SweepResult take(bool cancelled) {
    if (result_.failed > 0) {
      result_.verdict = Verdict::faulty;
    } else if (result_.tried > 0 && result_.undecided == 0 && !cancelled) {
      result_.verdict = Verdict::clean;
    }
    return std::move(result_);
  }

 private:
  const SweepProgress& progress_;
  std::mutex mutex_;
  SweepResult result_;
  SweepRank shown_rank_;
};

}  // namespace

SweepAxis read_axis(const std::string& name, const std::string& values) {
  SweepAxis axis{name, {}};
  for (const std::string_view item : split(values, ',')) {
    const size_t dots = item.find("..");
    if (dots == std::string_view::npos && !trimmed(item).empty()) {
      axis.values.emplace_back(trimmed(item));
      continue;
    }
    const std::optional<int64_t> first = parse_whole_number(item.substr(0, dots));
    const std::optional<int64_t> last = first ? parse_whole_number(item.substr(dots + 2)) : std::nullopt;
    if (!first || !last || *last < *first)
      throw UserError(fmt::format("{} takes values such as 1..70 or 1,7,16, not `{}`", name, values));
    const uint64_t steps = static_cast<uint64_t>(*last) - static_cast<uint64_t>(*first);
    if (steps >= most_combinations || axis.values.size() > most_combinations) fail_on_too_many();
    for (uint64_t step = 0; step <= steps; ++step)
      axis.values.push_back(std::to_string(*first + static_cast<int64_t>(step)));
  }
  return axis;
}

size_t combination_count(const std::vector<SweepAxis>& axes) {
  size_t count = 1;
  for (const SweepAxis& axis : axes) {
    count *= axis.values.size();
    if (count > most_combinations) fail_on_too_many();
  }
  return count;
}

RunOptions options_of_combination(const SweepPlan& plan, size_t combination) {
  RunOptions options = plan.options;
  const std::vector<std::string> values = values_of_combination(plan.axes, combination);
  for (size_t axis = 0; axis < values.size(); ++axis)
    apply_axis_value(plan, plan.axes[axis].name, values[axis], options);
  return options;
}

SweepResult sweep(const std::vector<Debugger*>& debuggers, const SweepPlan& plan, RunControl& control,
                  const SweepProgress& progress) {
  const size_t total = combination_count(plan.axes);
  check_axes(plan);
  SweepCollector collector(plan, progress);
  const auto is_called_off = [&] { return control.cancelled() || was_interrupted(); };
  share_out(debuggers, total, [&](Debugger& debugger, size_t turn) {
    const size_t combination = combination_at_turn(plan.axes, total, turn);
    SweepCase tried{.combination = combination,
                    .values = values_of_combination(plan.axes, combination),
                    .options = options_of_combination(plan, combination)};
    // Each run has a clock of its own. Only a lone debugger can borrow the caller's, and be cancelled in
    // mid-run.
    RunControl own;
    try {
      tried.run = debugger.run(plan.input, tried.options, debuggers.size() == 1 ? control : own);
    } catch (const UserError& error) {
      if (plan.skips_impossible) return !is_called_off();
      tried.problem = error;
    }
    return !is_called_off() && collector.add(tried);
  });
  return collector.take(is_called_off());
}

}  // namespace stridescope
