// Watches the steps of one run and turns what the engine measured into findings.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "gpu/engine/engine.h"
#include "gpu/model/finding.h"
#include "gpu/model/step.h"
#include "gpu/model/view.h"

namespace stridescope {

// A scenario states what its buffers are for; in a program that must be inferred, and host pointers exist.
enum class RunKind : uint8_t { scenario, program };

// `index` is the step's place in the timeline. Memory grows with the findings, not with the steps.
class Analyzer {
 public:
  Analyzer(Engine& engine, RunKind kind, RunControl& control);
  // Goes on from where `other` is, on the same engine.
  Analyzer(const Analyzer& other, RunControl& control);
  ~Analyzer();

  // Called for every step. Anything but `done` means that it is refused and must not be carried out.
  StepStatus before(size_t index, const Step& step);
  // Called after every step that was carried out, but for launches.
  void after(size_t index, const Step& step);
  // Returns what the launch would leave as the error on hardware.
  StepStatus after_launch(size_t index, const Step& step, const LaunchRecord& record);
  // The same for one that the user left out. It only takes its place among the other steps.
  StepStatus after_unchecked_launch(size_t index, const Step& step, const LaunchRecord& record);
  // Root findings come first, and `follows` points into the result.
  std::vector<Finding> finish();
  [[nodiscard]] std::vector<Unchecked> unchecked() const;
  // What the last launch took its pointers for, and a buffer by the first of them that leads into it.
  [[nodiscard]] const std::vector<ArgumentView>& last_views() const;
  [[nodiscard]] ArrayView last_view_of(const Buffer& buffer) const;
  // A limit of ours made the program go another way.
  [[nodiscard]] bool was_changed_by_limit() const;

  // Since this was last asked.
  std::vector<BusyBytes> take_busy_bytes();
  // For a step that waits: the last step that it makes its stream, or the host, wait for.
  [[nodiscard]] std::optional<size_t> last_awaited() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stridescope
