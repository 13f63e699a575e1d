#include "gpu/source/place_code.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/source/mend/mend.h"
#include "gpu/source/tokens.h"

namespace stridescope {
namespace {

constexpr size_t telling_words = 4;  // So many in a row are no chance.
// Any two kernels have a phrase such as `int i = get_global_id(0);` in common.
constexpr size_t words_that_tell_a_file = 20;
constexpr size_t most_places_tried = 256;

// Code reads the same then, whether it stands by itself, in strings, in a macro or in a macro's argument.
std::string without_quoting(std::string_view text) {
  std::string plain(text);
  for (size_t at = 0; at < plain.size(); ++at) {
    if (plain[at] == '\\' && at + 1 < plain.size() && contains("nrt", text.substr(at + 1, 1)))
      plain[at + 1] = ' ';
    if (contains("\\\"'#", text.substr(at, 1))) plain[at] = ' ';
  }
  return plain;
}

struct Word {
  std::string_view text;
  size_t file = 0;
  int line = 0;
};

// All the candidates' words, one file after the other.
class WordIndex {
 public:
  explicit WordIndex(std::span<const SourceFile> candidates) {
    for (size_t file = 0; file < candidates.size(); ++file) {
      const std::vector<Token> tokens = tokenize(texts_.emplace_back(without_quoting(candidates[file].text)));
      sizes_.push_back(tokens.size());
      for (size_t at = 0; at < tokens.size(); ++at) {
        places_[key_at(tokens, at)].push_back(words_.size());
        words_.push_back({tokens[at].text, file, tokens[at].line});
      }
    }
  }

  // For each token, the word that it came from, or null. The longest runs are taken, from the start on.
  [[nodiscard]] std::vector<const Word*> match(Tokens code) const {
    std::vector<const Word*> found(code.size());
    std::vector<size_t> longest(sizes_.size() + 1);  // By file.
    size_t next = 0;
    for (size_t at = 0; at < code.size();) {
      const auto [start, length] = longest_run(code.subspan(at), next);
      for (size_t n = 0; n < length; ++n) {
        const Word* word = found[at + n] = &words_[start + n];
        longest[word->file] = std::max(longest[word->file], length);
      }
      if (length > 0) next = start + length;
      at += std::max<size_t>(length, 1);
    }
    const size_t enough = std::min(words_that_tell_a_file, std::ranges::max(longest));
    std::ranges::replace_if(
        found,
        [&](const Word* word) {
          return word != nullptr && longest[word->file] < std::min(enough, sizes_[word->file]);
        },
        nullptr);
    return found;
  }

 private:
  static size_t key_at(Tokens tokens, size_t at) {
    size_t key = 0;
    for (size_t n = 0; n < telling_words; ++n)
      key = key * 31 + std::hash<std::string_view>()(text_at(tokens, at + n));
    return key;
  }

  // Of equal runs, the first from `next` on.
  [[nodiscard]] std::pair<size_t, size_t> longest_run(Tokens code, size_t next) const {
    std::pair<size_t, size_t> best;
    const auto found = places_.find(key_at(code, 0));
    if (found == places_.end()) return best;
    const std::vector<size_t>& places = found->second;
    const auto first = static_cast<size_t>(std::ranges::lower_bound(places, next) - places.begin());
    for (size_t n = 0; n < std::min(places.size(), most_places_tried); ++n) {
      const size_t start = places[(first + n) % places.size()];
      const auto differs =
          std::ranges::mismatch(code, std::span(words_).subspan(start), {}, &Token::text, &Word::text);
      const auto length = static_cast<size_t>(differs.in1 - code.begin());
      if (length > best.second) best = {start, length};
    }
    return best;
  }

  std::deque<std::string> texts_;
  std::vector<Word> words_;
  std::vector<size_t> sizes_;  // In words, by file.
  std::unordered_map<size_t, std::vector<size_t>> places_;
};

}  // namespace

std::optional<PlacedCode> place_code(std::string_view code, std::span<const SourceFile> candidates) {
  const std::string plain = without_quoting(code);
  const std::vector<Token> words = tokenize(plain);
  const WordIndex index(candidates);
  const std::vector<const Word*> origins = index.match(words);
  if (2 * std::ranges::count(origins, nullptr) >= std::ssize(words)) return std::nullopt;

  PlacedCode placed;
  size_t copied = 0;
  // The file and the difference in lines that the compiler has been told. It may have skipped that, under
  // #if.
  std::optional<std::pair<size_t, int>> told;
  for (const Token& token : tokenize(code)) {
    const auto word = std::ranges::lower_bound(words, token.offset, {}, &Token::offset) - words.begin();
    // What is in no file, such as a number that was printed into the code, goes with what comes next.
    const auto next = std::find_if(origins.begin() + word, origins.end(), std::identity());
    // A directive would part a macro from its arguments.
    if (next == origins.end() || token.text == "(") continue;
    const Word& origin = **next;
    const std::pair due(origin.file, origin.line - token.line);
    if (std::exchange(told, due) != due) {
      placed.text.append(code.substr(copied, token.offset - copied))
          .append("\n" + line_directive(origin.line, candidates[origin.file].compiled_as));
      placed.origins.insert(origin.file);
      copied = token.offset;
    }
    if (token.kind == TokenKind::directive) told.reset();
  }
  placed.text.append(code.substr(copied));
  return placed;
}

}  // namespace stridescope
