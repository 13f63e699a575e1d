#include "gpu/analysis/casebook.h"

#include <utility>

namespace stridescope::analysis {

std::optional<FindingId> Casebook::spoiler_of(BufferId buffer) const {
  const auto history = buffers.find(buffer);
  if (history != buffers.end() && history->second.spoiled_by) return history->second.spoiled_by;
  return unplaced_mistake;
}

void Casebook::spoil(BufferId buffer, FindingId mistake) {
  std::optional<FindingId>& spoiled_by = buffer == no_buffer ? unplaced_mistake : buffers[buffer].spoiled_by;
  if (!spoiled_by) spoiled_by = mistake;
}

const Buffer* StepContext::buffer_at(uint64_t address) const {
  const BufferId id = engine.memory().blame(address);
  return id == no_buffer ? nullptr : &engine.memory()[id];
}

FindingId StepContext::raise(Finding finding, std::optional<AccessTally> tally) const {
  if (!finding.step) finding.step = index;
  return book.log.add(std::move(finding), std::move(tally));
}

void StepContext::raise_shortfall(BufferId buffer) const {
  if (std::optional<Shortfall> shortfall = std::exchange(book.buffers[buffer].shortfall, std::nullopt))
    book.spoil(buffer, raise(std::move(shortfall->finding)));
}

}  // namespace stridescope::analysis
