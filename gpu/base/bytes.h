// Runs of bytes, and places in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace stridescope {

using Bytes = std::vector<std::byte>;
using SharedBytes = std::shared_ptr<const Bytes>;

template <class Value>
Bytes bytes_of(const Value& value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  return {bytes.begin(), bytes.end()};
}

struct ByteRange {
  int64_t offset_bytes = 0;
  int64_t size_bytes = 0;

  [[nodiscard]] constexpr int64_t end_bytes() const { return offset_bytes + size_bytes; }
  friend constexpr bool operator==(const ByteRange&, const ByteRange&) = default;
};

}  // namespace stridescope
