#include "gpu/scenario/guess/guess_scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/model/layout.h"
#include "gpu/model/view.h"
#include "gpu/scenario/guess/kernel_clues.h"
#include "gpu/scenario/guess/kernels_as_cuda.h"
#include "gpu/scenario/guess/product_clues.h"
#include "gpu/source/mend/mend.h"
#include "gpu/source/mend/text_kind.h"
#include "gpu/source/opencl_text.h"
#include "gpu/toolchain/other_kernels.h"

namespace stridescope {
namespace {

constexpr size_t most_guessed_kernels = 32;
constexpr std::array<ParameterRole, 3> axis_roles{ParameterRole::width, ParameterRole::height,
                                                  ParameterRole::depth};

void flatten_clues(const std::vector<ParameterClue>& clues, std::vector<const ParameterClue*>& flat) {
  for (const ParameterClue& clue : clues) {
    flat.push_back(&clue);
    flatten_clues(clue.fields, flat);
  }
}

// Adds one kernel's launch to a scenario, with the parameters and buffers that it needs.
class LaunchGuesser {
 public:
  LaunchGuesser(Scenario& scenario, KernelClues clues, const KernelDeclaration& kernel,
                const ShapeOverride& given, bool is_fragment)
      : scenario_(scenario),
        clues_(std::move(clues)),
        product_(read_product(clues_.parameters, kernel.body)),
        line_(kernel.line),
        given_(given),
        is_fragment_(is_fragment) {
    flatten_clues(clues_.parameters, flat_);
  }

  [[nodiscard]] bool can_guess() const { return count(ParameterRole::unknown) == 0; }

  // Returns the guess in words.
  std::string guess() {
    choose_block();
    LaunchSpec launch{.kernel = clues_.instance, .line = line_};
    if (product_) {
      choose_product_sizes(*product_);
      for (const MatrixClue& matrix : product_->matrices) add_matrix(matrix, launch);
    } else {
      choose_sizes();
      pair_pitches();
    }
    for (const ParameterClue* clue : flat_) {
      if (!product_ && (clue->role == ParameterRole::pointer || clue->role == ParameterRole::pitched_pointer))
        buffers_[clue] = add_buffer(*clue);
    }
    for (const ParameterClue& clue : clues_.parameters) launch.args.push_back(argument_for(clue));
    choose_grid(launch);
    if (clues_.dynamic_shared) launch.shared = formula("16384");
    scenario_.launches.push_back(launch);
    const auto sides = transformed(launch.block, &Formula::text);
    return fmt::format("{} in blocks of {}{}{}", launch.kernel, join(sides, " x "),
                       described_.empty() ? "" : " on ", list_in_words(described_));
  }

 private:
  [[nodiscard]] Formula formula(std::string text) const { return {std::move(text), line_}; }

  [[nodiscard]] ptrdiff_t count(ParameterRole role) const {
    return std::ranges::count(flat_, role, &ParameterClue::role);
  }

  [[nodiscard]] std::optional<int64_t> constant(ParameterRole role) const {
    std::optional<int64_t> largest;
    for (const SizeConstant& known : clues_.constants) {
      if (known.role == role) largest = std::max(largest.value_or(0), known.value);
    }
    return largest;
  }

  [[nodiscard]] bool knows(ParameterRole role) const { return count(role) > 0 || constant(role); }

  // The wanted name, unless something else has it.
  template <class IsSame>
  [[nodiscard]] std::string free_name(const std::string& wanted, IsSame is_same) const {
    for (int attempt = 1;; ++attempt) {
      std::string name = attempt == 1 ? wanted : fmt::format("{}{}", wanted, attempt);
      const bool taken = std::ranges::count(scenario_.params, name, &NamedFormula::name) > 0 ||
                         std::ranges::count(scenario_.buffers, name, &BufferSpec::name) > 0 ||
                         is_one_of(name, "block grid");
      if (!taken || is_same(name)) return name;
    }
  }

  std::string add_parameter(const std::string& wanted, const std::string& value) {
    const auto is_same = [&](const std::string& name) {
      return std::ranges::any_of(scenario_.params, [&](const NamedFormula& param) {
        return param.name == name && param.value.text == value;
      });
    };
    std::string name = free_name(is_one_of(wanted, "x y z c") ? wanted + "_value" : wanted, is_same);
    if (!is_same(name)) scenario_.params.push_back({name, formula(value)});
    return name;
  }

  void choose_block() {
    constexpr std::array<int64_t, 3> usual_sides{64, 8, 4};
    constexpr std::array<int64_t, 3> largest_sides{1024, 32, 8};
    const auto axis = static_cast<size_t>(clues_.axes - 1);
    side_ = clues_.block_side.value_or(usual_sides[axis]);
    if (!clues_.uses_blocks && !clues_.block_side) side_ = constant(ParameterRole::count).value_or(side_);
    if (side_ > largest_sides[axis]) side_ = usual_sides[axis];
    if (!clues_.uses_threads) side_ = 1;
  }

  // Threads along an axis that the kernel does not look at would only repeat each other's work.
  [[nodiscard]] int64_t threads_along(size_t axis) const {
    if (given_.block) return along(*given_.block, static_cast<int>(axis));
    if (clues_.splits_thread_index) return axis == 0 ? side_ * side_ : 1;
    return clues_.uses_thread_axis.at(axis) ? side_ : 1;
  }

  // The elements that one block covers.
  [[nodiscard]] int64_t span_along(size_t axis) const {
    return clues_.splits_thread_index ? side_ : threads_along(axis);
  }

  [[nodiscard]] size_t dimensions() const {
    // In a 1D kernel, a stride is more often a step along the array than between rows.
    const bool has_rows = knows(ParameterRole::height) || count(ParameterRole::pitched_pointer) > 0 ||
                          std::ranges::any_of(flat_,
                                              [](const auto* clue) {
                                                return clue->role == ParameterRole::pitch &&
                                                       contains(lower_case(clue->name), "pitch");
                                              }) ||
                          count(ParameterRole::count) > 1;
    return static_cast<size_t>(
        std::max({clues_.axes, knows(ParameterRole::depth) ? 3 : 1, has_rows ? 2 : 1}));
  }

  // Sizes that divide evenly hide mistakes, but a kernel that is not told the size cannot cope with others.
  [[nodiscard]] int64_t size_along(size_t axis, size_t dimensions, bool told) const {
    const bool launched = std::cmp_less(axis, clues_.axes);
    if (launched && !clues_.uses_block_axis.at(axis) && clues_.uses_threads) return span_along(axis);
    if (launched && given_.grid)
      return along(*given_.grid, static_cast<int>(axis)) * span_along(axis) -
             (told ? span_along(axis) / 2 : 0);
    const int64_t side = launched && given_.block ? span_along(axis) : side_;
    const int64_t unit =
        std::max<int64_t>(std::cmp_equal(dimensions, clues_.axes) ? side : 8, dimensions == 1 ? 64 : 4);
    if (!told) return unit * (axis == 0 ? 4 : 2);
    return axis == 0 ? unit * 5 / 2 : axis == 1 ? unit * 3 / 2 : unit + 1;
  }

  void choose_sizes() {
    const size_t axes = dimensions();
    // Where it cannot be told which size goes with which buffer, one size for all fits any reading.
    const bool square =
        !knows(ParameterRole::width) || !knows(ParameterRole::height) || count(ParameterRole::width) > 1 ||
        (count(ParameterRole::pitch) > 0 && contains(lower_case(clues_.instance), "transpose"));
    for (size_t axis = 0; axis < axes; ++axis) {
      if (axis > 0 && square) {
        sizes_.push_back(sizes_.front());
        values_.push_back(values_.front());
        continue;
      }
      ParameterRole role = axis_roles[axis];
      if (!knows(role)) role = knows(ParameterRole::height) ? ParameterRole::height : ParameterRole::count;
      const auto named = std::ranges::find(flat_, role, &ParameterClue::role);
      values_.push_back(named == flat_.end() && constant(role)
                            ? *constant(role)
                            : size_along(axis, axes, named != flat_.end() && !is_fragment_));
      const bool fixed = named == flat_.end() && constant(role);
      sizes_.push_back(fixed ? std::to_string(values_.back())
                             : add_parameter(named == flat_.end() ? "size" : (*named)->name,
                                             std::to_string(values_.back())));
    }
  }

  // Equal sizes would hide one that is taken for another. But with no sign of which way the grid runs, only a
  // square result fits either.
  void choose_product_sizes(const ProductClues& product) {
    clues_.x_runs_down = product.x_runs_down.value_or(false);
    const int64_t across = size_along(0, 2, !is_fragment_);
    const int64_t down = product.x_runs_down || clues_.axes == 1 ? size_along(1, 2, !is_fragment_) : across;
    values_ = {clues_.x_runs_down ? down : across, clues_.x_runs_down ? across : down};
    const int64_t unit = clues_.axes == 1 ? 8 : side_;
    const int64_t inner = round_up(std::max(across, down) + 1, unit) + (is_fragment_ ? 0 : unit / 2);
    for (const auto& [name, value] :
         {std::pair{product.rows, values_[1]}, {product.columns, values_[0]}, {product.inner, inner}})
      numbers_[name] = add_parameter(name, std::to_string(value));
    sizes_ = {numbers_[product.columns], numbers_[product.rows]};
  }

  // It is flat, and so fits rows and columns alike. Where the text tells which, a view says so.
  void add_matrix(const MatrixClue& matrix, LaunchSpec& launch) {
    const ParameterClue& clue = **std::ranges::find(flat_, matrix.pointer, &ParameterClue::name);
    const std::string& rows = numbers_[matrix.rows];
    const std::string& columns = numbers_[matrix.columns];
    const bool by_columns = matrix.is_column_major.value_or(false);
    const std::string longer = fmt::format("max({}, {})", rows, columns);
    std::string lead = by_columns ? rows : columns;
    std::string count = by_columns ? columns : rows;
    if (!matrix.lead.empty()) {
      // Whole vectors of four, and another number of them for each matrix.
      lead = numbers_[matrix.lead] = add_parameter(
          matrix.lead,
          fmt::format("{} + {}", matrix.is_column_major ? lead : longer, 12 * (buffers_.size() + 1)));
      if (!matrix.is_column_major) count = longer;
    }
    BufferSpec buffer{.type = formula(clue.type), .extent = {formula(count + " * " + lead)}, .line = line_};
    if (!clue.only_written) buffer.fill = formula("x % 8");
    buffers_[&clue] = buffer.name = free_name(clue.name, [](const std::string&) { return false; });
    scenario_.buffers.push_back(buffer);
    described_.push_back(fmt::format("{} ({} x {} of {})", buffer.name, rows, columns, clue.type));
    if (!matrix.is_column_major) return;
    ViewText view{clue.name, {matrix.rows, matrix.columns}};
    if (by_columns) view.strides = {"1", matrix.lead.empty() ? matrix.rows : matrix.lead};
    if (!by_columns && !matrix.lead.empty()) view.strides = {matrix.lead, "1"};
    launch.views.push_back(formula(view.declaration()));
  }

  void pair_pitches() {
    if (sizes_.size() < 2) return;
    std::vector<const ParameterClue*> pointers;
    std::ranges::copy_if(flat_, std::back_inserter(pointers),
                         [](const auto* clue) { return clue->role == ParameterRole::pointer; });
    size_t nth = 0;
    for (const ParameterClue* pitch : flat_) {
      if (pitch->role != ParameterRole::pitch || pointers.empty()) continue;
      const auto named = std::ranges::find_if(
          pointers, [&](const auto* pointer) { return is_named_after(*pitch, *pointer); });
      pitched_[pitch] = named != pointers.end() ? *named : pointers[std::min(nth, pointers.size() - 1)];
      all_pitched_ |= named == pointers.end() && count(ParameterRole::pitch) < std::ssize(pointers);
      ++nth;
    }
  }

  std::string add_buffer(const ParameterClue& clue) {
    const std::optional<ElementType> type = find_element_type(clue.type);
    const bool pitched =
        clue.role == ParameterRole::pitched_pointer || all_pitched_ ||
        std::ranges::any_of(pitched_, [&](const auto& pair) { return pair.second == &clue; });
    const int64_t channels = type && type->size_bytes() == 1 ? clues_.interleaved : 1;
    BufferSpec buffer{.type = formula(clue.type), .line = line_};
    std::vector<std::string> extent;
    for (size_t axis = 0; axis < sizes_.size(); ++axis) {
      const bool widened = axis == 0 && channels > 1;
      buffer.extent.push_back(
          formula(widened ? fmt::format("{} * {}", channels, sizes_[axis]) : sizes_[axis]));
      extent.push_back(std::to_string(values_[axis] * (widened ? channels : 1)));
    }
    if (!pitched && sizes_.size() > 1) buffer.pitch = formula("dense");
    // Small numbers are safe as indices too.
    if (!clue.only_written) buffer.fill = formula(!type ? "0" : sizes_.size() == 1 ? "x % 8" : "(x + y) % 8");
    buffer.name = free_name(clue.name, [](const std::string&) { return false; });
    scenario_.buffers.push_back(buffer);
    described_.push_back(fmt::format("{} ({} of {}{})", buffer.name, join(extent, " x "), clue.type,
                                     pitched ? ", pitched" : ""));
    if (channels == 1) covered_ = buffer.name;
    return buffer.name;
  }

  std::string pitch_argument(const ParameterClue& clue) {
    const auto own = pitched_.find(&clue);
    const ParameterClue* pointer = own != pitched_.end() ? own->second
                                   : pitched_.empty()    ? nullptr
                                                         : pitched_.begin()->second;
    if (pointer == nullptr) return add_parameter(clue.name, "1");
    return pitch_formula(clue, buffers_[pointer], pointer->type);
  }

  std::string scalar_argument(const ParameterClue& clue) {
    if (clue.type.starts_with(local_parameter_mark)) return "4096";
    if (clue.type == "sampler_t") return "18";  // Nearest, and clamped to the edge.
    if (numbers_.contains(clue.name)) return numbers_[clue.name];
    if (const auto axis = static_cast<size_t>(std::ranges::find(axis_roles, clue.role) - axis_roles.begin());
        axis < 3)
      return axis < sizes_.size() ? sizes_[axis] : "1";
    if (clue.role == ParameterRole::pitch || clue.role == ParameterRole::slice_pitch)
      return pitch_argument(clue);
    if (clue.role == ParameterRole::count)
      return knows(ParameterRole::width) && knows(ParameterRole::height) ? join(sizes_, " * ")
                                                                         : sizes_.front();
    if (clue.name.empty()) return "1";
    const std::optional<ElementType> type = find_element_type(clue.type);
    if (type && type->kind == ScalarKind::floating) return add_parameter(clue.name, "2.0");
    const std::string name = lower_case(clue.name);
    return add_parameter(clue.name, contains(name, "offset") || contains(name, "start") ? "0"
                                    : contains(name, "bins")                            ? "8"
                                                                                        : "1");
  }

  ArgumentSpec argument_for(const ParameterClue& clue) {
    if (buffers_.contains(&clue)) return {formula(buffers_[&clue])};
    if (clue.role != ParameterRole::record) return {formula(scalar_argument(clue))};
    ArgumentSpec list{.value = formula(""), .is_list = true};
    for (const ParameterClue& field : clue.fields) list.fields.push_back(argument_for(field));
    return list;
  }

  void choose_grid(LaunchSpec& launch) const {
    const auto axes = static_cast<size_t>(clues_.axes);
    for (size_t axis = 0; axis < axes; ++axis)
      launch.block.push_back(formula(std::to_string(threads_along(axis))));
    const bool blocks_cover = std::all_of(clues_.uses_block_axis.begin(),
                                          clues_.uses_block_axis.begin() + clues_.axes, std::identity{});
    if (!clues_.uses_blocks) {
      launch.grid = {formula("1")};
    } else if (axes == sizes_.size() && !covered_.empty() && !clues_.x_runs_down && blocks_cover &&
               !clues_.splits_thread_index) {
      launch.cover = covered_;
    } else {
      // With fewer axes than the buffers have, a thread takes an element, or else a row or a column.
      const bool flattened =
          axes == 1 && pitched_.empty() && count(ParameterRole::pitched_pointer) == 0 && clues_.uses_threads;
      std::vector<std::string> sizes = sizes_;
      if (clues_.x_runs_down) std::swap(sizes[0], sizes[1]);
      for (size_t axis = 0; axis < axes; ++axis) {
        const std::string span =
            clues_.splits_thread_index ? std::to_string(side_) : fmt::format("block.{}", "xyz"[axis]);
        const std::string blocks =
            fmt::format("ceil_div({}, {})", flattened ? join(sizes, " * ") : sizes[axis], span);
        launch.grid.push_back(formula(clues_.uses_block_axis.at(axis) ? blocks : "1"));
      }
    }
  }

  Scenario& scenario_;
  KernelClues clues_;
  std::optional<ProductClues> product_;
  std::map<std::string, std::string> numbers_;  // From a product's sizes to the parameters that hold them.
  int line_;
  ShapeOverride given_;
  bool is_fragment_;  // Its guard may be in the part that was not pasted.
  std::vector<const ParameterClue*> flat_;
  int64_t side_ = 1;                                              // Of the block.
  std::vector<std::string> sizes_;                                // The extent of every buffer, as formulas.
  std::vector<int64_t> values_;                                   // The same as numbers.
  std::map<const ParameterClue*, const ParameterClue*> pitched_;  // From a pitch to its pointer.
  bool all_pitched_ = false;
  std::map<const ParameterClue*, std::string> buffers_;
  std::vector<std::string> described_;
  std::string covered_;
};

// Only a cast tells overloads apart.
std::string overload_cast(const KernelDeclaration& kernel) {
  std::vector<std::string> parameters;
  for (const Tokens parameter : kernel.parameters) {
    std::vector<std::string> words;
    for (const Token& token : parameter) words.emplace_back(token.text);
    parameters.push_back(replace_all(join({words.begin(), std::ranges::find(words, "=")}, " "), " *", "*"));
  }
  return fmt::format("(void (*)({}))", join(parameters, ", "));
}

}  // namespace

Scenario guess_scenario(const std::string& code, const std::string& path,
                        const std::optional<ShapeOverride>& shape) {
  std::vector<Mend> mends;
  const std::string mended = as_plain_code(kernels_as_cuda(path, code), mends);
  const std::vector<Token> tokens = tokenize(mended);
  const std::vector<Token> file = tokenize_with_directives(mended);
  const std::vector<KernelDeclaration> kernels = find_kernels(tokens);
  if (kernels.empty())
    throw UserError({path, 0},
                    "there is nothing to run: this has no main, and no __global__ function with a body");

  Scenario scenario{.title = stem_of(path), .source = path, .code = code, .is_guessed = true};
  const bool is_opencl = language_of(path, code) == KernelLanguage::opencl;
  for (const KernelDeclaration& kernel : kernels) {
    KernelClues clues = read_clues(kernel, file);
    for (ParameterClue& clue : clues.parameters) {
      const std::optional<ElementType> type = find_element_type(clue.type);
      if (is_opencl && type && type->channels == 3) clue.type.back() = '4';  // It takes that much room.
    }
    if (kernel.template_parameters.empty() &&
        std::ranges::count(kernels, kernel.name, &KernelDeclaration::name) > 1)
      clues.instance.insert(0, overload_cast(kernel));
    LaunchGuesser guesser(scenario, std::move(clues), kernel,
                          shape && shape->launch == scenario.launches.size() ? *shape : ShapeOverride{},
                          classify_text(code) == TextKind::fragment);
    const std::string_view reason = !guesser.can_guess() ? "its arguments cannot be guessed"
                                    : scenario.launches.size() == most_guessed_kernels
                                        ? "there are too many kernels"
                                        : "";
    scenario.remarks.push_back(
        reason.empty() ? fmt::format("Guessed a launch of {}.", guesser.guess())
                       : fmt::format("{} on line {} was not run: {}.", kernel.name, kernel.line, reason));
  }
  if (scenario.launches.empty()) {
    throw UserError(
        {path, kernels.front().line},
        fmt::format("the arguments of {} cannot be guessed: add a main that launches it, or write a scenario",
                    kernels.front().name));
  }
  const auto values = transformed(
      scenario.params, [](const NamedFormula& param) { return param.name + " = " + param.value.text; });
  scenario.remarks.insert(
      scenario.remarks.begin(),
      fmt::format("{} has no main, so its launch and its copies were not seen, and may be wrong. Sizes "
                  "and data are guessed{}{}. A finding may be due to the guess.",
                  file_name_of(path), values.empty() ? "" : ": ", join(values, ", ")));
  if (const auto launcher = std::ranges::find(tokens, "<<<", &Token::text); launcher != tokens.end())
    scenario.remarks.push_back(fmt::format(
        "The file's own launch on line {} was not run, nor any other host code.", launcher->line));
  return scenario;
}

}  // namespace stridescope
