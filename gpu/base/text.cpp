#include "gpu/base/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "gpu/base/utf8.h"

namespace stridescope {
namespace {

// Insertions, deletions, changes and exchanges of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> above(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0U : 1U)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string shortened(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  return std::string(text.substr(0, character_start(text, most_bytes))) + "...";
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string escaped_for_c(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
}

std::string escaped_for_xml(std::string_view text) {
  const std::string without_tags = replace_all(replace_all(printable(text), "&", "&amp;"), "<", "&lt;");
  return replace_all(replace_all(without_tags, ">", "&gt;"), "\"", "&quot;");
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) text.append(&piece == pieces.data() ? "" : separator).append(piece);
  return text;
}

std::string floating_literal(double value) {
  const std::string digits = fmt::format("{}", value);
  return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
}

std::optional<int64_t> parse_whole_number(std::string_view text, int base) {
  text = trimmed(text);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    size_t bits = 0;
    for (size_t byte = 0; byte < 3; ++byte)
      bits = bits << 8 | (byte < group.size() ? static_cast<unsigned char>(group[byte]) : 0U);
    for (size_t digit = 0; digit < 4; ++digit)
      text += digit <= group.size() ? digits[bits >> (18 - 6 * digit) & 63] : '=';
  }
  return text;
}

std::string single_quoted(std::string_view text) { return "'" + replace_all(text, "'", R"('\'')") + "'"; }

std::string list_in_words(const std::vector<std::string>& items, std::string_view conjunction) {
  if (items.size() < 2) return join(items, "");
  return fmt::format("{} {} {}", join({items.begin(), items.end() - 1}, ", "), conjunction, items.back());
}

bool is_one_of(std::string_view word, std::string_view words) {
  if (word.empty() || contains(word, " ")) return false;
  for (size_t at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::all_of(text.begin(), text.end(), is_name_character);
}

std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& known) {
  constexpr size_t longest_word = 100;
  if (word.size() > longest_word) return std::nullopt;
  const std::string typed = lower_case(word);
  std::optional<std::string> nearest;
  size_t best = (word.size() + 1) / 3 + 1;
  for (const std::string& candidate : known) {
    const std::string other = lower_case(candidate);
    const bool is_prefix =
        std::min(typed.size(), other.size()) >= 3 && (other.starts_with(typed) || typed.starts_with(other));
    const size_t distance = std::min(edit_distance(typed, other), is_prefix ? (word.size() + 1) / 3 : best);
    if (distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string suggest(std::string_view word, const std::vector<std::string>& known, std::string_view kinds) {
  constexpr size_t most_listed = 30;
  if (const auto nearest = nearest_word(word, known)) return fmt::format("; did you mean `{}`?", *nearest);
  if (known.empty()) return fmt::format("; there are no {}", kinds);
  if (known.size() > most_listed) return "";
  if (known.size() == 1) return fmt::format("; there is only `{}`", known.front());
  return fmt::format("; the {} are {}", kinds, list_in_words(known));
}

}  // namespace stridescope
