#include "gpu/engine/print_record.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>

namespace stridescope {
namespace {

class PrintReader {
 public:
  explicit PrintReader(std::string_view record) : rest_(record) {}

  std::string text() {
    std::string taken(rest_.substr(0, rest_.find('\0')));
    rest_.remove_prefix(std::min(taken.size() + 1, rest_.size()));
    return taken;
  }

  uint64_t value() {
    uint64_t taken = 0;
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(&taken), sizeof taken));
    return taken;
  }

 private:
  std::string_view rest_;
};

template <class Value>
std::string format_one(const std::string& conversion, Value value) {
  // The conversion was rebuilt from known letters, to fit the type of `value`.
  std::string text(64, '\0');
  const int size = std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  const bool fitted = size <= std::ssize(text);
  text.resize(static_cast<size_t>(std::clamp(size, 0, max_print_text_bytes)));
  if (!fitted) std::snprintf(text.data(), text.size() + 1, conversion.c_str(), value);
  return text;
}

std::string format_conversion(std::string conversion, std::string_view length, char letter,
                              PrintReader& reader) {
  const auto code = static_cast<uint8_t>(letter);
  if (letter == 's') return format_one(conversion + 's', reader.text().c_str());
  if (letter == 'p') return format_one(conversion + 'p', std::bit_cast<void*>(reader.value()));
  if (letter == 'c') return format_one(conversion + 'c', static_cast<int>(reader.value()));
  if (is_among(code, "eEfFgGaA"))
    return format_one(conversion + letter, std::bit_cast<double>(reader.value()));
  if (!is_among(code, "diouxX")) return letter == '%' ? "%" : conversion.append(length) + letter;
  if (length.find_first_of("lzjt") != std::string_view::npos) {
    return format_one(conversion + "ll" + letter, static_cast<long long>(reader.value()));
  }
  return format_one(conversion.append(length.substr(0, 2)) + letter, static_cast<int>(reader.value()));
}

}  // namespace

std::string format_print(std::string_view record) {
  PrintReader reader(record);
  std::string printed;
  std::string conversion;
  std::string length;
  for (const char letter : reader.text()) {
    const auto code = static_cast<uint8_t>(letter);
    if (conversion.empty()) {
      (letter == '%' ? conversion : printed) += letter;
    } else if (letter == '*') {
      conversion += std::to_string(
          std::clamp(static_cast<int>(reader.value()), -max_print_text_bytes, max_print_text_bytes));
    } else if (is_among(code, "-+ #0123456789.")) {
      conversion += letter;
    } else if (is_among(code, "hlzjt")) {
      length += letter;
    } else {
      printed += format_conversion(std::move(conversion), length, letter, reader);
      conversion.clear();
      length.clear();
    }
  }
  return printed;
}

}  // namespace stridescope
