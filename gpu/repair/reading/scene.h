// One finding together with the source and the values round it: all that an edit is proposed from.
#pragma once

#include "gpu/repair/reading/calls.h"
#include "gpu/scenario/file/scenario.h"

namespace stridescope::repair {

// A pointer that a launch hands to its kernel.
struct PassedPointer {
  Lead parameter;
  Lead argument;  // Null in a scenario.
  BufferId buffer = no_buffer;
  uint64_t address = 0;
};

class Scene {
 public:
  // `scenario` is null for a program.
  Scene(const syntax::SourceTree& source, const Run& made, size_t finding_index, const Scenario* played);
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  ~Scene() = default;

  const syntax::SourceTree& tree;
  const Run& run;
  const Finding& finding;
  const Scenario* scenario;
  const Buffer* buffer;  // The finding's; null for a shared array too.
  Flow flow;
  Values values;
  RunCalls read;
  const Call* own = nullptr;  // The finding's step, if that is a call.
  const Call* launch =
      nullptr;  // The one whose kernel is at fault, which may have left gaps for a later one.
  std::shared_ptr<const LaunchSummary> launched;
  const Node* kernel = nullptr;
  SourceLine fault_line;  // In that kernel; else the finding's own.

  [[nodiscard]] bool has(Cause cause) const { return finding.cause == cause; }
  [[nodiscard]] bool has(Code code) const { return finding.code == code; }
  [[nodiscard]] int64_t element_bytes() const { return buffer != nullptr ? buffer->layout.element_bytes : 4; }
  [[nodiscard]] const LaunchShape& shape() const { return launched->record.shape; }
  [[nodiscard]] const Call* allocation_of(BufferId id) const;
  [[nodiscard]] std::vector<PassedPointer> pointers_of(const Call& call) const;
  // Those on the fault's line that go to the finding's array: subscripts, dereferences and calls of helpers.
  // Of a copy, its pointer.
  [[nodiscard]] Leads accesses() const;
  // What those are worked out from, back to the kernel's parameters.
  [[nodiscard]] Leads address_slice() const;
  [[nodiscard]] bool is_in_kernel(const Node& node) const { return kernel != nullptr && kernel->holds(node); }

 private:
  void find_launch();
  void learn_arguments(const Call& call);
  [[nodiscard]] const Node* kernel_of(const Call& call) const;
  [[nodiscard]] bool leads_to_array(const Lead& pointer) const;
};

}  // namespace stridescope::repair
