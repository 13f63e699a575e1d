// Foresees which buffers of a launch can do with ticks. A wrong guess costs a second run, never a result.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "gpu/engine/address_space.h"
#include "gpu/engine/ticks.h"
#include "gpu/model/step.h"

namespace stridescope {

namespace ptx {
struct Kernel;
}

// What a kernel's code says of the ways in which it uses buffers, and what its launches have shown.
struct BufferHabits {
  explicit BufferHabits(const ptx::Kernel& kernel);

  std::array<uint64_t, 4> argument_words{};  // By Ticks; as in Site.
  bool only_loads_elsewhere = true;          // Through pointers that are no arguments.
  bool atomics_can_wait = false;             // It has some, and nothing in it sees when they happen.
  int cell_shift = 2;                        // Of its narrowest access.
  bool ticks_loads = true;
  bool ticks_writes = true;
};

class MapPlan {
 public:
  // Cells for all.
  MapPlan() = default;
  MapPlan(BufferHabits& habits, const Launch& launch, const AddressSpace& memory);

  [[nodiscard]] Ticks ticks(const Buffer& buffer) const;
  [[nodiscard]] bool has_ticks() const { return habits_ != nullptr && habits_->ticks_loads; }
  // The kernel's atomics may be carried out later, as long as they keep their order.
  [[nodiscard]] bool lets_atomics_wait() const;
  // Cells this fine would have been exact.
  [[nodiscard]] int cell_shift() const { return habits_ != nullptr ? habits_->cell_shift : 0; }
  // An access did not fit a buffer with these ticks. The kernel's later launches do without them too.
  void give_up(Ticks ticks);

 private:
  BufferHabits* habits_ = nullptr;
  std::vector<std::pair<BufferId, Ticks>> named_;
  bool atomics_stand_alone_ = true;
};

}  // namespace stridescope
