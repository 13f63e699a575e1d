// What the mutators share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <string_view>

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" size_t LLVMFuzzerMutate(void* data, size_t size, size_t max_size);

namespace stridescope::fuzz {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  size_t below(size_t count) { return engine_() % count; }
  template <class Items>
  auto& pick(Items& items) {
    return items[below(items.size())];
  }

 private:
  std::mt19937 engine_;
};

// Repeats, drops or moves one item.
template <class Items>
void rearrange(Items& items, Dice& dice) {
  const auto place = [&] { return items.begin() + static_cast<std::ptrdiff_t>(dice.below(items.size())); };
  const size_t way = dice.below(3);
  if (way == 0) {
    const auto copy = dice.pick(items);
    items.insert(place(), copy);
  } else if (way == 1) {
    items.erase(place());
  } else {
    std::iter_swap(place(), place());
  }
}

// Hands a mutant to libFuzzer, and returns its size.
inline size_t deliver(std::string_view mutant, char* data, size_t max_size) {
  return mutant.copy(data, max_size);
}

}  // namespace stridescope::fuzz
