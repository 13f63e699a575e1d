// Small things done to strings by all the readers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stridescope {

// Of brackets and the like, in anything that the user writes.
inline constexpr int nesting_limit = 200;

std::string_view trimmed(std::string_view text);
// Cut between characters, with "..." for the rest.
std::string shortened(std::string_view text, size_t most_bytes);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// To stand between the double quotes of a C string.
std::string escaped_for_c(std::string_view text);
// To stand in an element or an attribute. What XML cannot hold at all is shown as printable() does.
std::string escaped_for_xml(std::string_view text);
// Empty pieces are kept, so joining gives the text back.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
// Nothing unless all of the text, but for blanks round it, is one.
std::optional<int64_t> parse_whole_number(std::string_view text, int base = 10);
// As C++ and TOML write a floating number: "2.0", "1e+30".
std::string floating_literal(double value);
std::string base64(std::string_view bytes);
// As one word of a shell.
std::string single_quoted(std::string_view text);
// "a", "a and b", "a, b and c"
std::string list_in_words(const std::vector<std::string>& items, std::string_view conjunction = "and");

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// `words` is a list with spaces between.
bool is_one_of(std::string_view word, std::string_view words);

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}
bool is_identifier(std::string_view text);

// The known word that a mistyped one is close to, if there is one.
std::optional<std::string> nearest_word(std::string_view word, const std::vector<std::string>& known);
// "; did you mean `width`?", or else "; the parameters are a, b and c" for `kinds` = "parameters".
std::string suggest(std::string_view word, const std::vector<std::string>& known, std::string_view kinds);

}  // namespace stridescope
