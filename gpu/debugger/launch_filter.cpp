#include "gpu/debugger/launch_filter.h"

#include <fmt/core.h>

#include <regex>
#include <utility>

#include "gpu/base/source.h"

namespace stridescope {

struct KernelPattern::Compiled {
  std::regex expression;
};

KernelPattern::KernelPattern(std::string text) : text_(std::move(text)) {
  try {
    compiled_ = std::make_shared<const Compiled>(Compiled{std::regex(text_)});
  } catch (const std::regex_error& error) {
    throw UserError(
        fmt::format("--kernel takes a regular expression, and `{}` is none: {}", text_, error.what()));
  }
}

bool KernelPattern::matches(const std::string& kernel) const {
  return !compiled_ || std::regex_search(kernel, compiled_->expression);
}

}  // namespace stridescope
