// A kernel's printf in two halves: the thread packs what it refers to, and the host formats that later.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/model/portable.h"

namespace stridescope {

inline constexpr int max_print_text_bytes = 1 << 16;
inline constexpr int64_t max_printed_bytes = 16 << 20;

// Packs the text at `address` and a closing zero. peek(address) gives a byte, or 0 where there is none.
template <class Peek, class Put>
STRIDESCOPE_PORTABLE void pack_text(uint64_t address, Peek& peek, Put& put) {
  for (uint64_t n = 0; n < max_print_text_bytes && peek(address + n) != 0; ++n) put(peek(address + n));
  put(0);
}

STRIDESCOPE_PORTABLE constexpr bool is_among(uint8_t letter, const char* letters) {
  for (; *letters != 0; ++letters) {
    if (*letters == static_cast<char>(letter)) return true;
  }
  return false;
}

// The record is the format, then 8 bytes or a text for each argument. Returns the number of arguments.
template <class Peek, class Put>
STRIDESCOPE_PORTABLE int pack_print(uint64_t format, uint64_t arguments, Peek&& peek, Put&& put) {
  int count = 0;
  const auto take = [&](uint64_t size_bytes) {
    arguments = (arguments + size_bytes - 1) / size_bytes * size_bytes;
    uint64_t value = 0;
    for (uint64_t n = 0; n < size_bytes; ++n) value |= uint64_t{peek(arguments++)} << (8 * n);
    ++count;
    return value;
  };
  const auto put_value = [&](uint64_t value) {
    for (int n = 0; n < 8; ++n) put(static_cast<uint8_t>(value >> (8 * n)));
  };
  pack_text(format, peek, put);
  bool in_conversion = false;
  bool is_long = false;
  for (uint64_t n = 0; n < max_print_text_bytes && peek(format + n) != 0; ++n) {
    const uint8_t letter = peek(format + n);
    if (!in_conversion) {
      in_conversion = letter == '%';
      is_long = false;
    } else if (letter == '*') {
      put_value(take(4));
    } else if (is_among(letter, "-+ #0123456789.hlzjt")) {
      is_long = is_long || is_among(letter, "lzjt");
    } else {
      in_conversion = false;
      if (letter == 's') pack_text(take(8), peek, put);
      if (is_among(letter, "cdiouxX")) put_value(take(is_long ? 8 : 4));
      if (is_among(letter, "peEfFgGaA")) put_value(take(8));
    }
  }
  return count;
}

std::string format_print(std::string_view record);

}  // namespace stridescope
