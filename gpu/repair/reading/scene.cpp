#include "gpu/repair/reading/scene.h"

#include <algorithm>
#include <ranges>

#include "gpu/analysis/views/arguments.h"
#include "gpu/base/text.h"

namespace stridescope::repair {
namespace {

std::vector<SourceLine> lines_of(const Finding& finding) {
  std::vector<SourceLine> lines{finding.where};
  for (const RelatedLine& related : finding.related) lines.push_back(related.where);
  return lines;
}

// "image.step" as the member of a parameter. Null if the kernel has none of that name.
Lead parameter_named(const Node& kernel, std::string_view name) {
  const std::vector<std::string_view> words = split(name, '.');
  const auto found = std::ranges::find(kernel.arguments(), words.front(), &Node::word);
  return found == kernel.arguments().end() ? Lead() : Lead{*found, {words.rbegin(), words.rend() - 1}};
}

Lead argument_for(const Call& call, const Lead& parameter) {
  return call.call && parameter
             ? Lead{call.call->argument(place_of(*parameter.node)), parameter.members, call.call.calls}
             : Lead();
}

// Each part of the kernel's parameters, with the value that the launch gives it.
template <class Visit>
void for_each_argument(const Call& call, const Visit& visit) {
  if (call.described == nullptr) return;
  const analysis::Arguments arguments(*call.as<Launch>(), {}, call.described);
  for (const ParameterPart& part : call.described->parts) {
    if (const analysis::Argument* argument = arguments.named(part.name)) visit(part, argument->value);
  }
}

bool writes(const LaunchSummary& launch, BufferId buffer) {
  return std::ranges::any_of(launch.record.buffers,
                             [&](const BufferUse& use) { return use.buffer == buffer && use.written; });
}

}  // namespace

Scene::Scene(const syntax::SourceTree& source, const Run& made, size_t finding_index, const Scenario* played)
    : tree(source),
      run(made),
      finding(made.findings.at(finding_index)),
      scenario(played),
      buffer(finding.buffer_id != no_buffer ? &made.buffer(finding.buffer_id) : nullptr),
      flow(source, lines_of(finding)),
      values(flow, element_bytes()),
      read(read_calls(made, source, finding.step ? std::vector{*finding.step} : std::vector<size_t>())),
      fault_line(finding.where) {
  for (const Call& call : read.calls) {
    if (call.index == finding.step) own = &call;
  }
  find_launch();
  // Arguments first, since they tell the names that the sizes are products of; and the finding's own last.
  for (const Call& call : read.calls) learn_arguments(call);
  for (const Call& call : read.calls) learn_from(call, values);
  for (const Call* call : {own, launch}) {
    if (call == nullptr) continue;
    learn_arguments(*call);
    learn_from(*call, values);
  }
  if (launched) values.learn_shape(shape());
}

void Scene::find_launch() {
  if (own != nullptr && own->as<Launch>() != nullptr) launch = own;
  const bool is_of_gap = has(Code::uninitialized_read) && !finding.facts.reaches.empty();
  for (const Call& call : read.calls) {
    const auto earlier = is_of_gap && call.index < finding.step ? launch_at(run, call.index) : nullptr;
    if (earlier == nullptr || !writes(*earlier, finding.buffer_id)) continue;
    launch = &call;
    for (const Site& site : earlier->record.kernel->sites) {
      if (site.op == AccessOp::store &&
          std::ranges::count(finding.related, innermost(site.path), &RelatedLine::where) > 0)
        fault_line = innermost(site.path);
    }
  }
  if (launch == nullptr) return;
  launched = launch_at(run, launch->index);
  kernel = kernel_of(*launch);
}

const Node* Scene::kernel_of(const Call& call) const {
  const SourceLine where = launch_at(run, call.index)->record.kernel->defined_at;
  const Node* namesake = nullptr;
  for (const Node* function : tree.all(Kind::function)) {
    if (!is_kernel(function) || function->value == nullptr ||
        !contains(call.as<Launch>()->kernel, function->word))
      continue;
    if (function->is_on(where)) return function;
    if (namesake == nullptr || function->word.size() > namesake->word.size()) namesake = function;
  }
  return namesake;
}

void Scene::learn_arguments(const Call& call) {
  const Node* function = call.as<Launch>() != nullptr ? kernel_of(call) : nullptr;
  if (function == nullptr) return;
  for_each_argument(call, [&](const ParameterPart& part, int64_t value) {
    const Lead parameter = parameter_named(*function, part.name);
    if (part.kind != ParameterPart::Kind::pointer) {
      values.learn(argument_for(call, parameter), value);
      values.learn_only(parameter, value);
    } else if (part.pointee_bytes > 0) {
      values.learn_size(part.pointee_name, part.pointee_bytes);
    }
  });
}

const Call* Scene::allocation_of(BufferId id) const {
  const auto found = std::ranges::find_if(
      read.calls, [&](const Call& call) { return call.as<Allocate>() != nullptr && call.touches(id); });
  return found != read.calls.end() ? &*found : nullptr;
}

std::vector<PassedPointer> Scene::pointers_of(const Call& call) const {
  std::vector<PassedPointer> pointers;
  const Node* function = kernel_of(call);
  for_each_argument(call, [&](const ParameterPart& part, int64_t value) {
    const Lead parameter = function != nullptr ? parameter_named(*function, part.name) : Lead();
    if (part.kind != ParameterPart::Kind::pointer || !parameter) return;
    const auto address = static_cast<uint64_t>(value);
    const auto into = std::find_if(run.buffers.rbegin(), run.buffers.rend(), [&](const Buffer& each) {
      return address - each.address <= static_cast<uint64_t>(each.size_bytes);
    });
    pointers.push_back({parameter, argument_for(call, parameter),
                        into != run.buffers.rend() ? into->id : no_buffer, address});
  });
  return pointers;
}

bool Scene::leads_to_array(const Lead& pointer) const {
  const std::vector<PassedPointer> passed = pointers_of(*launch);
  return std::ranges::any_of(flow.slice(pointer, Flow::Until::kernel_parameters), [&](const Lead& lead) {
    const Node* variable = flow.variable_of(lead);
    if (variable == nullptr) return false;
    if (syntax::function_with_parameter(*variable) == nullptr) return variable->word == finding.buffer;
    return std::ranges::any_of(passed, [&](const PassedPointer& each) {
      return buffer != nullptr && each.buffer == buffer->id && each.parameter.node == variable &&
             each.parameter.members == lead.members;
    });
  });
}

Leads Scene::accesses() const {
  if (own != nullptr && own->is_transfer() && launch == nullptr) {
    const Lead& pointer = (own->to.buffer == finding.buffer_id ? own->to : own->from).pointer;
    return pointer ? Leads{pointer} : Leads();
  }
  if (launch == nullptr) return {};
  Leads all;
  Leads fitting;
  for (const Kind kind : {Kind::subscript, Kind::unary, Kind::call}) {
    for (const Node* node : tree.on(fault_line, kind)) {
      const bool is_row = node->parent->kind == Kind::subscript && node->parent->kids[0] == node;
      const Node* function = enclosing(*node, Kind::function);
      if (is_row || (kind == Kind::unary && node->word != "*") ||
          (kind == Kind::call && tree.callees_of(*node).empty()) || function == nullptr ||
          (function != kernel && !contains(function->type, "__device__")))
        continue;
      all.push_back({node});
      if (leads_to_array({kind == Kind::call ? node : node->kids[0]})) fitting.push_back({node});
    }
  }
  return fitting.empty() ? all : fitting;
}

Leads Scene::address_slice() const {
  Leads slice;
  for (const Lead& access : accesses())
    std::ranges::copy(flow.slice(access, Flow::Until::kernel_parameters), std::back_inserter(slice));
  return slice;
}

}  // namespace stridescope::repair
