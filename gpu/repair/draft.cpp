#include "gpu/repair/draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "gpu/base/text.h"
#include "gpu/base/utf8.h"

namespace stridescope::repair {
namespace {

constexpr size_t context_lines = 3;

size_t lines_before(std::string_view text, size_t offset) {
  return static_cast<size_t>(std::ranges::count(text.substr(0, offset), '\n'));
}
size_t line_start(std::string_view text, size_t offset) { return text.substr(0, offset).rfind('\n') + 1; }
size_t line_end(std::string_view text, size_t offset) {
  return std::min(text.find('\n', offset), text.size() - 1) + 1;
}

// Each with its line end, which the last may lack.
std::vector<std::string> lines_of(std::string_view text) {
  std::vector<std::string> lines;
  for (size_t at = 0; at < text.size(); at = line_end(text, at))
    lines.emplace_back(text.substr(at, line_end(text, at) - at));
  return lines;
}

std::string diff_line(char mark, const std::string& line) {
  return mark + line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

std::pair<int, int> position_of(std::string_view text, size_t offset) {
  const size_t start = line_start(text, offset);
  return {static_cast<int>(lines_before(text, offset)) + 1,
          static_cast<int>(character_count(text.substr(start, offset - start))) + 1};
}

}  // namespace

void Draft::add(const Splice& splice, size_t owner) {
  const std::string text = text_of(*std::ranges::find(originals_, splice.file, &SourceFile::name));
  Change merged{splice, {owner}};
  size_t begin = splice.begin;  // These two are into the present text.
  size_t end = splice.end;
  size_t growth = 0;  // Modulo 2⁶⁴.
  size_t growth_before = 0;
  std::erase_if(changes_, [&](const Change& change) {
    const size_t start = change.splice.begin + growth;
    const size_t stop = start + change.splice.text.size();
    if (change.splice.file != splice.file || start > splice.end) return false;
    growth += change.splice.text.size() - (change.splice.end - change.splice.begin);
    if (stop < splice.begin) {
      growth_before = growth;
      return false;
    }
    begin = std::min(begin, start);
    end = std::max(end, stop);
    merged.owners.insert(change.owners.begin(), change.owners.end());
    return true;
  });
  merged.splice = {
      splice.file, begin - growth_before, end - growth,
      text.substr(begin, splice.begin - begin) + splice.text + text.substr(splice.end, end - splice.end)};
  changes_.insert(std::ranges::upper_bound(changes_, merged.splice, {}, &Change::splice), merged);
}

Draft Draft::with(Splices splices, size_t owner) const {
  Draft edited = *this;
  std::ranges::stable_sort(splices, {},
                           [](const Splice& splice) { return std::pair(splice.begin, splice.end); });
  for (const Splice& splice : splices | std::views::reverse) edited.add(splice, owner);
  return edited;
}

Draft Draft::only(size_t owner) const {
  Draft own = *this;
  std::erase_if(own.changes_, [&](const Change& change) { return !change.owners.contains(owner); });
  return own;
}

std::string Draft::text_of(const SourceFile& original) const {
  std::string text = original.text;
  for (const Change& change : changes_ | std::views::reverse) {
    const Splice& splice = change.splice;
    if (splice.file == original.name) text.replace(splice.begin, splice.end - splice.begin, splice.text);
  }
  return text;
}

SourceLine Draft::original_line(const SourceLine& where) const {
  const auto original = std::ranges::find(originals_, where.file, &SourceFile::name);
  int64_t added = 0;
  for (const Hunk& hunk : original != originals_.end() ? hunks_of(*original) : std::vector<Hunk>()) {
    const int64_t first = static_cast<int64_t>(hunk.first_line) + 1;
    const int64_t within = where.line - added - first;
    if (within < 0) break;
    if (within < std::ssize(hunk.added))
      return {where.file,
              static_cast<int>(first + std::min(within, std::max<int64_t>(std::ssize(hunk.removed) - 1, 0)))};
    added += std::ssize(hunk.added) - std::ssize(hunk.removed);
  }
  return {where.file, static_cast<int>(where.line - added)};
}

std::vector<SourceEdit> Draft::edits() const {
  std::vector<SourceEdit> edits;
  for (const auto& [splice, owners] : changes_) {
    const std::string& text = std::ranges::find(originals_, splice.file, &SourceFile::name)->text;
    const auto [line, column] = position_of(text, splice.begin);
    const auto [end_line, end_column] = position_of(text, splice.end);
    edits.push_back({splice.file, line, column, end_line, end_column, splice.text});
  }
  return edits;
}

std::vector<Draft::Hunk> Draft::hunks_of(const SourceFile& original) const {
  const std::string_view text = original.text;
  std::vector<Hunk> hunks;
  for (auto change = changes_.begin(); change != changes_.end();) {
    if (change->splice.file != original.name) {
      ++change;
      continue;
    }
    const size_t begin = line_start(text, change->splice.begin);
    size_t copied = begin;
    std::string edited;
    do {
      edited.append(text.substr(copied, change->splice.begin - copied)).append(change->splice.text);
      copied = change->splice.end;
      ++change;
    } while (change != changes_.end() && change->splice.file == original.name &&
             change->splice.begin < line_end(text, copied));
    const size_t end = line_end(text, copied);
    Hunk hunk{lines_before(text, begin), lines_of(text.substr(begin, end - begin)),
              lines_of(edited.append(text.substr(copied, end - copied)))};
    const auto has_both = [&] { return !hunk.removed.empty() && !hunk.added.empty(); };
    for (; has_both() && hunk.removed.back() == hunk.added.back(); hunk.added.pop_back())
      hunk.removed.pop_back();
    for (; has_both() && hunk.removed.front() == hunk.added.front(); ++hunk.first_line) {
      hunk.removed.erase(hunk.removed.begin());
      hunk.added.erase(hunk.added.begin());
    }
    if (hunk.removed != hunk.added) hunks.push_back(std::move(hunk));
  }
  return hunks;
}

std::string Draft::unified_diff() const {
  std::string diff;
  for (const SourceFile& original : originals_) {
    const std::vector<Hunk> hunks = hunks_of(original);
    const std::vector<std::string> lines = lines_of(original.text);
    if (!hunks.empty()) diff += fmt::format("--- {0}\t\n+++ {0}\t\n", original.name);
    int64_t growth = 0;
    for (auto hunk = hunks.begin(); hunk != hunks.end();) {
      const size_t first = hunk->first_line - std::min(hunk->first_line, context_lines);
      const int64_t growth_before = growth;
      size_t at = first;
      std::string body;
      for (; hunk != hunks.end() && hunk->first_line <= at + 2 * context_lines; ++hunk) {
        for (; at < hunk->first_line; ++at) body += diff_line(' ', lines[at]);
        for (const std::string& line : hunk->removed) body += diff_line('-', line);
        for (const std::string& line : hunk->added) body += diff_line('+', line);
        at += hunk->removed.size();
        growth += std::ssize(hunk->added) - std::ssize(hunk->removed);
      }
      for (const size_t end = std::min(at + context_lines, lines.size()); at < end; ++at)
        body += diff_line(' ', lines[at]);
      const auto count = static_cast<int64_t>(at - first);
      diff +=
          fmt::format("@@ -{},{} +{},{} @@\n{}", first + 1, count,
                      static_cast<int64_t>(first) + 1 + growth_before, count + growth - growth_before, body);
    }
  }
  return diff;
}

std::string Draft::short_diff() const {
  std::vector<std::string> shown;
  for (const SourceFile& original : originals_) {
    for (const Hunk& hunk : hunks_of(original)) {
      size_t indent = SIZE_MAX;
      for (const auto* lines : {&hunk.removed, &hunk.added}) {
        for (const std::string& line : *lines) indent = std::min(indent, line.find_first_not_of(" \t"));
      }
      const auto add = [&](std::string_view mark, std::string_view line) {
        line = line.substr(std::min(indent, line.size()));
        shown.push_back(std::string(mark).append(line.substr(0, line.find('\n'))));
      };
      for (const std::string& line : hunk.removed) add("- ", line);
      for (const std::string& line : hunk.added) add("+ ", line);
    }
  }
  return join(shown, "\n");
}

}  // namespace stridescope::repair
