// OpenCL's own calls: a kernel's arguments, and commands that nothing waits for.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/repair/edits/edits.h"
#include "gpu/repair/edits/writing.h"

namespace stridescope::repair {
namespace {

void mend_argument(const Scene& scene, const Node& call, Proposals& proposals) {
  const Node& value = bare(*call.argument(3));
  if (scene.has(Cause::pointer_not_address) && !value.is(Kind::unary, "&"))
    proposals.push_back({fmt::format("pass the address of `{}`", value.text), {prepend(value, "&")}});
  if (scene.finding.facts.misfit && value.is(Kind::unary, "&"))
    proposals.push_back({fmt::format("give the size of `{}` itself", value.kid(0).text),
                         {replace(*call.argument(2), fmt::format("sizeof({})", value.kid(0).text))}});
}

void size_local_argument(const Scene& scene, Proposals& proposals) {
  const auto parameters = scene.kernel->arguments();
  const auto parameter = std::ranges::find(parameters, scene.finding.buffer, &Node::word);
  if (parameter == parameters.end()) return;
  std::string type = syntax::plain_type((*parameter)->type);
  if (find_element_type(type) && !is_one_of(type, "char short int long float double") && !contains(type, " "))
    type.insert(0, "cl_");
  for (const Node* call : scene.tree.all(Kind::call)) {
    if (call->word != "clSetKernelArg" || call->arguments().size() != 4 ||
        !is_one_of(call->argument(3)->text, "NULL nullptr 0") ||
        scene.values.of({call->argument(1)}) != parameter - parameters.begin())
      continue;
    const Node& size = *call->argument(2);
    proposals.push_back({fmt::format("give `{}` in bytes", size.text),
                         {replace(size, fmt::format("{} * sizeof({})", as_operand(size.text, "*"), type))}});
  }
}

void wait_for_command(const Scene& scene, Proposals& proposals) {
  const auto other =
      std::ranges::find(scene.finding.related, "the other side is queued here", &RelatedLine::role);
  const Node* call = call_on(
      scene.tree, other != scene.finding.related.end() ? other->where : scene.finding.where, "clEnqueue");
  if (call == nullptr || call->arguments().size() < 3) return;
  if (is_one_of(call->argument(2)->text, "CL_FALSE CL_NON_BLOCKING false"))
    proposals.push_back({"make the call blocking", {replace(*call->argument(2), "CL_TRUE")}});
  if (const Node* statement = statement_of(*call))
    proposals.push_back({"wait for that queue first",
                         insert_after(*statement, {fmt::format("clFinish({});", call->argument(0)->text)}),
                         1});
}

}  // namespace

void mend_opencl_calls(const Scene& scene, Proposals& proposals) {
  const Node* call = call_on(scene.tree, scene.finding.where, "clSetKernelArg");
  if (call != nullptr && call->arguments().size() == 4) mend_argument(scene, *call, proposals);
  if (scene.has(Cause::size_in_elements) && scene.buffer == nullptr && scene.kernel != nullptr)
    size_local_argument(scene, proposals);
  if (scene.has(Code::stream_race)) wait_for_command(scene, proposals);
}

}  // namespace stridescope::repair
