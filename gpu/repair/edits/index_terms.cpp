#include "gpu/repair/edits/index_terms.h"

#include <algorithm>
#include <set>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/repair/reading/spelling.h"

namespace stridescope::repair {
namespace {

const Node& ungrouped(const Node& node) { return node.kind == Kind::group ? ungrouped(node.kid(0)) : node; }

// Not a thread's own index, which is one term however it is made.
std::optional<Lead> sum_behind(const Scene& scene, const Lead& name) {
  const Leads sources = name->kind == Kind::name ? scene.flow.sources(name) : Leads();
  if (sources.size() != 1 || launch_axis_of(scene, name) || scene.values.of(name) ||
      !pointee_type(scene.flow, *name.node).empty())
    return std::nullopt;
  const Lead& source = sources.front();
  const bool fits = ungrouped(*source.node).is(Kind::binary, "+ - *") && mentions(*source.node, "*") &&
                    scene.tree.is_valid_at(*source.node, *name.node);
  return fits ? std::optional(source) : std::nullopt;
}

void add_terms(const Scene& scene, const Lead& lead, bool is_subtracted, int depth,
               std::vector<Term>& terms) {
  const Node& node = ungrouped(*lead.node);
  const std::optional<Lead> sum = depth < 16 ? sum_behind(scene, lead.at(&node)) : std::nullopt;
  if (sum) {
    add_terms(scene, *sum, is_subtracted, depth + 1, terms);
  } else if (node.is(Kind::binary, "+ -") && depth < 16) {
    add_terms(scene, lead.at(node.kids[0]), is_subtracted, depth + 1, terms);
    add_terms(scene, lead.at(node.kids[1]), is_subtracted != (node.word == "-"), depth + 1, terms);
  } else {
    Term& term = terms.emplace_back(Term{lead.at(&node), is_subtracted});
    for (const Node* factor : node.is(Kind::binary, "*") ? operands_of(node, "*") : Nodes())
      (scene.values.of(lead.at(factor)) ? term.steps : term.varying).push_back(lead.at(factor));
  }
}

}  // namespace

bool is_built_in(const Node& node, std::string_view names) {
  if (!node.is(Kind::member, "x y z")) return false;
  return node.kid(0).is(Kind::name, names) ||
         (node.kid(0).is(Kind::name, "globalIdx") && contains(names, "threadIdx"));
}

std::optional<int> launch_axis_of(const Scene& scene, const Lead& lead) {
  std::set<int> axes;
  for (const Lead& part : scene.flow.slice(lead, Flow::Until::kernel_parameters)) {
    if (is_built_in(*part.node, "threadIdx blockIdx")) axes.insert(part->word.front() - 'x');
    const Node* variable = scene.flow.variable_of(part);
    const bool is_counter = variable != nullptr && variable->kind == Kind::variable &&
                            variable->parent->parent->kind == Kind::loop;
    if (is_counter || part->kind == Kind::subscript) return std::nullopt;
  }
  return axes.size() == 1 ? std::optional(*axes.begin()) : std::nullopt;
}

std::vector<Term> terms_of(const Scene& scene, const Lead& index) {
  std::vector<Term> terms;
  add_terms(scene, index, false, 0, terms);
  return terms;
}

std::string sum_text(const std::vector<Term>& terms) {
  std::string text;
  for (const Term& term : terms) {
    const std::string_view sign =
        text.empty() ? (term.is_subtracted ? "-" : "") : (term.is_subtracted ? " - " : " + ");
    text.append(sign).append(as_operand(term.lead->text, "+"));
  }
  return text.empty() ? "0" : text;
}

std::string product_text(const Leads& factors) {
  return join(transformed(factors, [](const Lead& factor) { return as_operand(factor->text, "*"); }), " * ");
}

}  // namespace stridescope::repair
