// Chooses the launches that are checked. The others still run, since later ones need their results.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace stridescope {

class KernelPattern {
 public:
  KernelPattern() = default;  // Matches all.
  // Throws UserError for what is no regular expression.
  explicit KernelPattern(std::string text);

  // Anywhere in the name.
  [[nodiscard]] bool matches(const std::string& kernel) const;
  friend bool operator==(const KernelPattern& a, const KernelPattern& b) { return a.text_ == b.text_; }

 private:
  struct Compiled;

  std::string text_;
  std::shared_ptr<const Compiled> compiled_;
};

// As in compute-sanitizer, only the launches of matching kernels are counted.
struct LaunchFilter {
  KernelPattern kernel;
  int64_t skip = 0;
  std::optional<int64_t> count;

  [[nodiscard]] bool takes(int64_t match) const { return match >= skip && (!count || match - skip < *count); }
  friend bool operator==(const LaunchFilter&, const LaunchFilter&) = default;
};

}  // namespace stridescope
