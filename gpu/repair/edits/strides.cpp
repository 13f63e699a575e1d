// Rows or slices that are stepped by one size where another fits.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/index_terms.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

// The numbers that an index is multiplied by, or that a pointer moves on by.
Leads steps_in(const Scene& scene, const Leads& slice) {
  Leads steps;
  for (const Lead& lead : slice) {
    const Node* parent = lead->parent;
    const bool is_step =
        parent->is(Kind::binary, "*") || (parent->is(Kind::assignment, "+=") && parent->kids[1] == lead.node);
    const bool is_new = std::ranges::count(steps, lead.node, &Lead::node) == 0;
    if (is_step && is_new && lead.members.empty() &&
        !mentions(*parent, is_built_in(*lead.node) ? "blockIdx" : "") && lead->kind != Kind::size_of &&
        !lead->is(Kind::binary, "*") && scene.values.of(lead) > 1)
      steps.push_back(lead);
  }
  return steps;
}

// Whether the step, times an element's size or another step or both, makes these bytes.
bool can_make(const Scene& scene, const Lead& step, const Leads& steps, int64_t bytes) {
  const int64_t value = scene.values.of(step).value_or(1);
  std::vector<int64_t> others{1};
  for (const Lead& other : steps) {
    if (other.node != step.node) others.push_back(scene.values.of(other).value_or(1));
  }
  const int64_t stride_bytes =
      scene.finding.facts.reaches.empty() ? 1 : scene.finding.facts.reaches.front().stride_bytes;
  return bytes % value == 0 && std::ranges::any_of(others, [&](int64_t other) {
           const int64_t unit = bytes / value % other == 0 ? bytes / value / other : 0;
           return unit == 1 || unit == scene.element_bytes() || unit == stride_bytes;
         });
}

void give_missing_argument(const Scene& scene, const Lead& step,
                           const std::function<std::optional<std::string>(const Lead&)>& spelt,
                           Proposals& proposals) {
  for (const Lead& lead : scene.flow.slice(step)) {
    const Node* parameter = lead->parent;
    if (syntax::function_with_parameter(*parameter) == nullptr || parameter->value != lead.node ||
        lead.calls.empty())
      continue;
    const Node& call = *lead.calls.back();
    const std::optional<std::string> text =
        place_of(*parameter) == call.arguments().size() ? spelt({&call}) : std::nullopt;
    if (text)
      proposals.push_back(
          {fmt::format("pass `{}` as `{}`", *text, parameter->word), {append_argument(call, *text)}});
  }
}

void change_step(const Scene& scene, const Lead& step, const Leads& steps, const Misfit& misfit,
                 Proposals& proposals) {
  const int64_t value = scene.values.of(step).value_or(1);
  const int64_t unit_bytes = misfit.taken_bytes / value;
  const bool is_pitch = scene.buffer != nullptr && scene.buffer->kind == BufferKind::pitched &&
                        misfit.due_bytes == scene.buffer->layout.pitch_bytes();
  if (misfit.due_bytes % unit_bytes != 0) return;
  const ParameterRole role =
      scene.has(Cause::wrong_slice_pitch) ? ParameterRole::height : ParameterRole::width;
  const auto spelt = [&](const Lead& place) {
    if (is_pitch && unit_bytes == 1) return spell_pitch(scene, *scene.buffer, place);
    std::vector<Named> names = names_at(scene, place, {{}, role});
    std::erase_if(names, [&](const Named& name) { return name.value != misfit.due_bytes / unit_bytes; });
    // A leading dimension is the step even where a width happens to be the same.
    const auto lead = std::ranges::find_if(
        names, [](const Named& name) { return role_of_name(name.text) == ParameterRole::pitch; });
    if (names.empty() || (is_pitch && lead == names.end())) return std::optional<std::string>();
    return std::optional((lead != names.end() ? *lead : names.front()).text);
  };
  propose_value(scene, step, spelt, 0, proposals);
  give_missing_argument(scene, step, spelt, proposals);
  // In `z * w * h + y * w`, both.
  Splices alike;
  for (const Lead& other : steps) {
    const std::optional<std::string> text =
        reads_alike(*other.node, *step.node) ? spelt(other) : std::nullopt;
    if (text) alike.push_back(replace_expression(*other.node, *text));
  }
  if (alike.size() > 1)
    proposals.push_back({fmt::format("use `{}` in place of `{}`", alike.front().text, step->text), alike, 2});
}

// Both are guesses at which of two factors has strayed, so they share a rank with changing the step.
void exchange_within(const Scene& scene, const Lead& index, Proposals& proposals) {
  const std::vector<Term> terms = terms_of(scene, index);
  const std::optional<Misfit>& misfit = scene.finding.facts.misfit;
  const auto is_stride = [&](const Term& term) {
    return term.steps.size() == 1 && term.varying.size() == 1 && scene.launched &&
           std::ranges::any_of(scene.launched->views, [&](const ArgumentView& view) {
             return view.view.is_declared &&
                    std::ranges::count(view.text.strides, term.steps.front()->text) > 0;
           });
  };
  for (const Term& one : terms) {
    if (one.steps.size() != 1 || one.varying.size() != 1) continue;
    const Node& step = *one.steps.front().node;
    // A step that is named as a row's length is more likely right than its index.
    const bool is_row_length = role_of_name(std::string(step.word)) == ParameterRole::width;
    for (const Term& other : terms) {
      const bool is_plain = other.steps.empty() && other.varying.empty() && !scene.values.of(other.lead);
      if (misfit && is_plain && is_row_length && terms.size() == 2)
        proposals.push_back(
            {fmt::format("exchange `{}` and `{}`", one.varying.front()->text, other.lead->text),
             exchange(*one.varying.front().node, *other.lead.node)});
      if (!misfit && &one < &other && is_stride(one) && is_stride(other))
        proposals.push_back({fmt::format("exchange `{}` and `{}`", step.text, other.steps.front()->text),
                             exchange(step, *other.steps.front().node)});
    }
  }
}

// `row(y)[x]` of a pitched buffer, with the two the wrong way round.
void exchange_row_and_column(const Scene& scene, const Lead& access, Proposals& proposals) {
  if (access->kind != Kind::subscript) return;
  for (const Lead& lead : scene.flow.slice(access.at(access->kids[0]), Flow::Until::kernel_parameters)) {
    const std::vector<Term> terms =
        lead->is(Kind::binary, "*") && lead.calls.empty() ? terms_of(scene, lead) : std::vector<Term>();
    if (terms.size() == 1 && terms[0].varying.size() == 1 && terms[0].varying[0]->kind == Kind::name &&
        !terms[0].steps.empty() && !mentions(*lead.node, "blockIdx"))
      proposals.push_back(
          {fmt::format("exchange `{}` and `{}`", terms[0].varying[0]->text, access->kid(1).text),
           exchange(*terms[0].varying[0].node, access->kid(1))});
  }
}

// Where the threads are as many as the elements, it may as well be the step that is wrong as the launch.
void keep_the_launch(const Scene& scene, Proposals& proposals) {
  const std::vector<Reach>& reaches = scene.finding.facts.reaches;
  if (reaches.size() != 2 || scene.buffer == nullptr ||
      reaches[0].count * reaches[1].count * reaches[0].stride_bytes != scene.buffer->size_bytes)
    return;
  const Misfit misfit{reaches[1].stride_bytes, reaches[0].count * reaches[0].stride_bytes};
  const Leads steps = steps_in(scene, scene.address_slice());
  for (const Lead& step : steps) {
    if (role_of_name(std::string(step->word)) != ParameterRole::width &&
        can_make(scene, step, steps, misfit.taken_bytes))
      change_step(scene, step, steps, misfit, proposals);
  }
}

void move_part(const Scene& scene, const Misfit& misfit, Proposals& proposals) {
  for (const PassedPointer& pointer : scene.pointers_of(*scene.launch)) {
    const int64_t element_bytes =
        scene.values.size_of_type(pointer.parameter->type).value_or(scene.element_bytes());
    for (const Lead& origin : scene.flow.expressions(pointer.argument)) {
      const Lead offset = origin->is(Kind::binary, "+") ? origin.at(origin->kids[1]) : Lead();
      const std::optional<int64_t> value = scene.values.of(offset);
      if (value == misfit.taken_bytes / element_bytes && misfit.taken_bytes % element_bytes == 0) {
        propose_value(
            scene, offset,
            [&](const Lead& place) { return spell(scene, misfit.due_bytes / element_bytes, place); }, 0,
            proposals);
      } else if (value == misfit.taken_bytes) {
        const auto in_bytes = [&](const Lead& place) {
          const auto type = misfit.due_bytes == misfit.taken_bytes * element_bytes
                                ? spell_type(scene, element_bytes, *place.node)
                                : std::nullopt;
          return type ? fmt::format("{} * sizeof({})", as_operand(place->text, "*"), *type)
                      : spell_bytes(scene, misfit.due_bytes, element_bytes, place);
        };
        propose_value(scene, offset, in_bytes, 0, proposals);
      }
    }
  }
}

}  // namespace

void mend_strides(const Scene& scene, Proposals& proposals) {
  const std::optional<Misfit>& misfit = scene.finding.facts.misfit;
  if (scene.has(Cause::overlapping_parts) && misfit && scene.launch != nullptr)
    move_part(scene, *misfit, proposals);
  const bool is_of_step = scene.has(Cause::pitch_ignored) || scene.has(Cause::wrong_pitch) ||
                          scene.has(Cause::wrong_slice_pitch) || scene.has(Cause::axes_swapped) ||
                          scene.has(Cause::wrong_leading_dimension) || scene.finding.used_stride_bytes;
  if (!is_of_step) return;
  const Leads steps = misfit && misfit->taken_bytes > 0 ? steps_in(scene, scene.address_slice()) : Leads();
  for (const Lead& step : steps) {
    if (can_make(scene, step, steps, misfit->taken_bytes))
      change_step(scene, step, steps, *misfit, proposals);
  }
  if (!misfit) keep_the_launch(scene, proposals);
  for (const Lead& access : scene.has(Cause::axes_swapped) || scene.has(Cause::wrong_leading_dimension)
                                ? scene.accesses()
                                : Leads()) {
    if (access->kind == Kind::subscript) exchange_within(scene, access.at(access->kids[1]), proposals);
    if (scene.buffer != nullptr && scene.buffer->kind == BufferKind::pitched)
      exchange_row_and_column(scene, access, proposals);
  }
}

}  // namespace stridescope::repair
