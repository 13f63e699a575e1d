// Rewrites an index so that its rows are stepped in bytes, by the pitch.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/index_terms.h"
#include "gpu/repair/edits/launch_changes.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

// A pointer and what is added to it, in a subscript or a sum.
struct Address {
  Lead whole;
  const Node* base = nullptr;
  std::vector<Term> terms;
};

std::optional<Address> address_at(const Scene& scene, const Lead& lead) {
  if (!lead.members.empty()) return std::nullopt;
  if (lead->kind == Kind::subscript)
    return Address{lead, lead->kids[0], terms_of(scene, lead.at(lead->kids[1]))};
  if (!lead->is(Kind::binary, "+") || lead->parent->is(Kind::binary, "+ -") ||
      pointee_type(scene.flow, *lead.node).empty())
    return std::nullopt;
  std::vector<Term> terms = terms_of(scene, lead);
  const Node* base = terms.front().lead.node;
  terms.erase(terms.begin());
  return Address{lead, base, terms};
}

// The name of the pitch there, and what it takes to bring one into the kernel.
struct PitchName {
  std::string text;
  Splices splices;
};

std::optional<PitchName> pitch_at(const Scene& scene, const Address& address) {
  if (auto name = spell_pitch(scene, *scene.buffer, address.whole)) return PitchName{*name};
  if (!scene.is_in_kernel(*address.whole.node)) return std::nullopt;
  const std::string_view pointer = bare(*address.base).word;
  const bool has_humps = std::ranges::any_of(scene.kernel->arguments(), [](const Node* each) {
    return words_of_name(std::string(each->word)).size() > 1 && !contains(each->word, "_");
  });
  const bool is_only_one = std::ranges::count(scene.run.buffers, BufferKind::pitched, &Buffer::kind) == 1;
  const std::string name =
      fresh_name(*scene.kernel, is_only_one || pointer.empty()
                                    ? "pitch"
                                    : fmt::format("{}{}", pointer, has_humps ? "Pitch" : "_pitch"));
  const auto given = [&](const Buffer& buffer, const Lead& launch) {
    return buffer.kind == BufferKind::pitched ? spell_pitch(scene, buffer, launch) : std::nullopt;
  };
  const Splices splices = add_parameter(scene, {"size_t", name, given, ".pitch"});
  return splices.empty() ? std::nullopt : std::optional(PitchName{name, splices});
}

Splice with_rows_in_bytes(const Scene& scene, const Address& address, const std::string& rows,
                          const std::string& column) {
  std::string type = pointee_type(scene.flow, *address.base);
  if (type.empty()) type = spell_type(scene, scene.element_bytes(), *address.whole.node).value_or("");
  const bool is_cast = address.base->kind == Kind::cast ||
                       (address.base->kind == Kind::group && address.base->kid(0).kind == Kind::cast);
  const Node& base = is_cast ? bare(*address.base) : *address.base;
  const std::string bytes =
      cast_to(scene, type.starts_with("const ") ? "const char*" : "char*", base.text) + " + " + rows;
  const std::string row = scene.values.size_of_type(type) == 1 && !is_cast
                              ? fmt::format("{} + {}", base.text, rows)
                              : cast_to(scene, type + "*", bytes);
  const Node& whole = *address.whole.node;
  if (whole.kind == Kind::subscript)
    return replace(
        whole, fmt::format("{}[{}]", row.starts_with("reinterpret_cast") ? row : "(" + row + ")", column));
  const bool is_cast_again = whole.parent->kind == Kind::cast ||
                             (whole.parent->kind == Kind::group && whole.parent->parent->kind == Kind::cast);
  return replace_expression(whole, column != "0" ? row + " + " + column : (is_cast_again ? bytes : row));
}

// The step is the pitch already, but is added to a pointer that scales it.
void add_to_bytes(const Scene& scene, const Address& address, Proposals& proposals) {
  const int64_t pitch_bytes = scene.buffer->kind == BufferKind::pitched
                                  ? scene.buffer->layout.pitch_bytes()
                                  : scene.finding.facts.misfit.value_or(Misfit{0, 1}).due_bytes;
  std::vector<Term> rows;
  std::vector<Term> column;
  for (const Term& term : address.terms) {
    const bool is_in_bytes = std::ranges::any_of(
        term.steps, [&](const Lead& step) { return scene.values.of(step).value_or(1) % pitch_bytes == 0; });
    (is_in_bytes ? rows : column).push_back(term);
  }
  if (!rows.empty() && scene.values.size_of_type(pointee_type(scene.flow, *address.base)) != 1)
    proposals.push_back({"add the pitch to a char*, and only then cast",
                         {with_rows_in_bytes(scene, address, sum_text(rows), sum_text(column))}});
}

void step_by_pitch(const Scene& scene, const Address& address, int64_t taken_bytes, Proposals& proposals) {
  const int64_t element_bytes =
      scene.values.size_of_type(pointee_type(scene.flow, *address.base)).value_or(scene.element_bytes());
  const std::optional<PitchName> pitch = pitch_at(scene, address);
  std::vector<std::string> rows;
  std::vector<Term> column;
  for (Term term : address.terms) {
    const auto step = std::ranges::find_if(term.steps, [&](const Lead& each) {
      return taken_bytes % element_bytes == 0 && scene.values.of(each) == taken_bytes / element_bytes;
    });
    if (step == term.steps.end() || term.varying.empty() || term.is_subtracted || !pitch ||
        mentions(*term.lead.node, "blockDim")) {
      column.push_back(term);
      continue;
    }
    term.steps.erase(step);
    term.varying.insert(term.varying.end(), term.steps.begin(), term.steps.end());
    rows.push_back(product_text(term.varying) + " * " + pitch->text);
  }
  if (rows.empty()) return;
  Splices splices = pitch->splices;
  splices.push_back(with_rows_in_bytes(scene, address, join(rows, " + "), sum_text(column)));
  proposals.push_back({"step rows by the pitch, in bytes", splices, 1});
}

// One index runs through all the elements.
void split_index(const Scene& scene, const Address& address, Proposals& proposals) {
  const Call* allocation = scene.allocation_of(scene.buffer->id);
  const auto width = name_for(scene, scene.buffer->layout.extent.x, address.whole,
                              {allocation != nullptr ? allocation->width : Lead(), ParameterRole::width});
  const std::optional<PitchName> pitch = pitch_at(scene, address);
  if (!width || !pitch || address.whole->kind != Kind::subscript || address.terms.size() != 1) return;
  const std::string index = as_operand(address.whole->kid(1).text, "*");
  Splices splices = pitch->splices;
  splices.push_back(with_rows_in_bytes(
      scene, address, fmt::format("{} / {} * {}", index, *width, pitch->text), index + " % " + *width));
  proposals.push_back({"split the index into row and column, and step rows by the pitch", splices, 3});
}

}  // namespace

void step_in_bytes(const Scene& scene, Proposals& proposals) {
  if (scene.buffer == nullptr || (!scene.finding.used_stride_bytes && !scene.has(Cause::pitch_as_elements)))
    return;
  const Misfit misfit = scene.finding.facts.misfit.value_or(Misfit());
  const bool is_of_rows =
      scene.buffer->kind == BufferKind::pitched && misfit.due_bytes == scene.buffer->layout.pitch_bytes();
  for (const Lead& lead : scene.address_slice()) {
    const std::optional<Address> address = address_at(scene, lead);
    if (address && scene.has(Cause::pitch_as_elements)) {
      add_to_bytes(scene, *address, proposals);
    } else if (address && is_of_rows) {
      step_by_pitch(scene, *address, misfit.taken_bytes, proposals);
      if (scene.has(Cause::pitch_ignored)) split_index(scene, *address, proposals);
    }
  }
}

}  // namespace stridescope::repair
