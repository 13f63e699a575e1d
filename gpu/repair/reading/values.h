// What the source's expressions came to in a run: from the steps where those tell, else by working them out.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "gpu/model/launch_shape.h"
#include "gpu/repair/reading/flow.h"

namespace stridescope::repair {

class Values {
 public:
  // A type whose size the source does not tell is taken to have `element_bytes`.
  Values(const Flow& flow, int64_t element_bytes) : flow_(&flow), element_bytes_(element_bytes) {}

  // The same then holds for what it was passed from, and for one unknown factor in it.
  void learn(const Lead& lead, int64_t value);
  // Of this variable alone, whatever it was passed from.
  void learn_only(const Lead& variable, int64_t value) {
    if (variable) known_[key_of(variable)] = value;
  }
  void learn_size(std::string_view type, int64_t bytes) { sizes_[syntax::plain_type(type)] = bytes; }
  void learn_shape(const LaunchShape& shape) { shape_ = shape; }

  // Nothing if it is not known, or differs from thread to thread.
  [[nodiscard]] std::optional<int64_t> of(const Lead& lead) const { return work_out(lead, End::none); }
  // In the last thread, and the last round of each loop, were there no guard.
  [[nodiscard]] std::optional<int64_t> highest(const Lead& lead) const { return work_out(lead, End::last); }
  [[nodiscard]] std::optional<int64_t> lowest(const Lead& lead) const { return work_out(lead, End::first); }
  [[nodiscard]] std::optional<int64_t> size_of_type(std::string_view type) const;
  [[nodiscard]] std::optional<int64_t> size_of_object(const Lead& lead) const;

 private:
  enum class End : uint8_t { none, first, last };
  // With the innermost call that it was learnt in, and again with none.
  using Key = std::tuple<const Node*, std::vector<std::string_view>, const Node*>;
  class Evaluation;

  [[nodiscard]] std::optional<int64_t> work_out(const Lead& lead, End end) const;
  [[nodiscard]] Key key_of(const Lead& lead) const;

  const Flow* flow_;
  int64_t element_bytes_;
  std::map<Key, int64_t> known_;
  std::map<std::string, int64_t> sizes_;
  std::optional<LaunchShape> shape_;
};

// What a pointer or an array holds, as the source writes it, with any `const`. Empty if it does not say, and
// for anything else.
std::string pointee_type(const Flow& flow, const Node& pointer);

}  // namespace stridescope::repair
