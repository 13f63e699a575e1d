#include "gpu/toolchain/unrun_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/source/call_text.h"
#include "gpu/source/mend/text_kind.h"
#include "gpu/source/mend/typography.h"

namespace stridescope {
namespace {

constexpr size_t most_named = 4;

struct LessonTopic {
  std::string_view signs;  // Parts of the code, in lower case.
  std::string_view title;
};

// The most particular first.
constexpr auto lesson_topics = std::to_array<LessonTopic>(
    {{"cudamalloc3d cudamemcpy3d pitchedptr slicepitch", "Volumes and slice pitch"},
     {"cudamallocpitch cudamemcpy2d pitch", "What pitch is, and why"},
     {"atomic", "Races and atomics"},
     {"transpos", "A tiled transpose"},
     {"__shared__ __syncthreads", "A tiled matrix product"},
     {"cudamalloc cudamemcpy cudafree", "Pointers and the two memories"},
     {"rgb channel pixel", "Row-major RGB images"},
     {"griddim", "Grid-stride loops"},
     {"<<< dim3", "Guards, and rounding up"},
     {"", "Threads and blocks"}});

std::string_view nearest_lesson(std::string_view text) {
  const std::string lower = lower_case(text);
  return std::ranges::find_if(lesson_topics,
                              [&](const LessonTopic& topic) {
                                return std::ranges::any_of(
                                    split(topic.signs, ' '),
                                    [&](std::string_view sign) { return contains(lower, sign); });
                              })
      ->title;
}

std::string plain_text(const SourceFile& source) {
  std::vector<Mend> mends;
  return undo_typography(source.text, mends);
}

// Empty for any other error, and for a slip in a name that is declared.
std::string undefined_name(const Finding& error) {
  if (error.hint.starts_with("did you mean") || error.hint.starts_with("the underscores")) return "";
  if (error.message.starts_with("identifier \"") && error.message.ends_with("is undefined"))
    return std::string(split(error.message, '"').at(1));
  if (!error.message.starts_with("undefined reference to `")) return "";
  const std::string_view name = split(error.message, '`').at(1);
  return std::string(name.substr(0, name.find_first_of("('")));
}

// The lines that have "..." for code that was left out.
std::set<int> elided_lines(const std::string& text) {
  std::set<int> lines;
  const std::vector<Token> tokens = tokenize(text);
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text == "..." || (tokens[at].text == "." && text_at(tokens, at + 1) == "."))
      lines.insert(tokens[at].line);
  }
  return lines;
}

std::string what_is_missing(std::vector<std::string> names, const std::set<int>& elided, bool is_code) {
  if (!is_code) return "it is no whole function, kernel or list of statements";
  std::erase(names, "`main`");
  if (names.size() > most_named) {
    names[most_named - 1] = fmt::format("{} more names", names.size() - most_named + 1);
    names.resize(most_named);
  }
  if (!names.empty()) return fmt::format("it uses {}, which it does not define", list_in_words(names));
  if (!elided.empty()) return fmt::format("line {} leaves code out", *elided.begin());
  return "it compiles, but has no main to call it";
}

std::optional<Finding> mistake_in(const AllocationText& allocation, const std::vector<AllocationText>& all,
                                  bool is_c) {
  const auto& [line, call, name, takes_address, cast_stars, declared_stars] = allocation;
  const bool is_plain_pointer =
      declared_stars ? declared_stars == 1 : std::ranges::any_of(all, [&](const auto& other) {
        return other.takes_address && other.pointer == allocation.pointer;
      });
  if (!takes_address && is_plain_pointer) return pointer_not_address(call, name);
  if (cast_stars != 1 || (!takes_address && !declared_stars) || is_c) return std::nullopt;
  return Finding{
      .code = Code::compile_error,
      .message = fmt::format("{} is given the right address, but as a void* where it takes a void**", call),
      .explanation = "C lets a void* pass for any pointer, and C++ does not",
      .hint = "cast it to void**, or not at all"};
}

}  // namespace

Finding pointer_not_address(const std::string& call, const std::string& name) {
  return {.code = Code::invalid_argument,
          .cause = Cause::pointer_not_address,
          .message = fmt::format("{} is given the value of {} where it needs its address", call, name),
          .explanation = fmt::format("{} writes the new buffer's address into {}, and to change a "
                                     "variable it must be told where that variable is",
                                     call, name),
          .hint = fmt::format("pass its address, &{}", name)};
}

void judge_allocations(const SourceFile& source, std::vector<Finding>& findings,
                       std::vector<std::string>& remarks) {
  const std::vector<AllocationText> allocations = allocations_in(plain_text(source));
  std::vector<std::string> right_lines;
  for (const AllocationText& allocation : allocations) {
    const SourceLine where{source.name, allocation.line};
    std::optional<Finding> finding = mistake_in(allocation, allocations, extension_of(source.name) == ".c");
    if (!finding && (allocation.takes_address || allocation.declared_stars)) {
      right_lines.push_back(std::to_string(allocation.line));
    } else if (!finding) {
      remarks.push_back(
          fmt::format("Line {0} gives {1} the value of `{2}`. If `{2}` is the pointer to be set, "
                      "it needs its address: `&{2}`.",
                      allocation.line, allocation.call, allocation.pointer));
    }
    if (!finding) continue;
    std::erase_if(findings, [&](const Finding& error) {
      return error.where == where && contains(error.message + error.explanation, "void *");
    });
    finding->where = where;
    findings.push_back(std::move(*finding));
  }
  if (!right_lines.empty() && !findings.empty())
    remarks.push_back(fmt::format("On line{} {}, the allocation is given the pointer's address, as it needs.",
                                  right_lines.size() > 1 ? "s" : "", list_in_words(right_lines)));
}

std::vector<Finding> blame_missing_parts(std::vector<Finding> errors, std::span<const SourceFile> sources) {
  const auto kind_of = [](const SourceFile& source) { return classify_text(source.text); };
  if (sources.empty() || std::ranges::count(sources, TextKind::program, kind_of) > 0) return errors;
  const SourceFile& source = sources.front();
  const TextKind kind = kind_of(source);
  const std::string text = plain_text(source);
  const std::set<int> elided = elided_lines(text);
  std::vector<std::string> names;
  std::set<int> lines;
  bool is_code = text.find_first_of(";{(#") != std::string::npos;
  for (const Finding& error : errors) {
    const std::string name = undefined_name(error);
    if (!name.empty() && std::ranges::count(names, "`" + name + "`") == 0) names.push_back("`" + name + "`");
    if (!name.empty() || elided.contains(error.where.line)) lines.insert(error.where.line);
    is_code = is_code && !(kind == TextKind::other && (error.message == "expected a declaration" ||
                                                       contains(error.message, "no storage class")));
  }
  // One name is more likely a slip in a whole kernel.
  if ((is_code && lines.empty()) || (kind == TextKind::kernels && names.size() < 2 && elided.empty()))
    return errors;
  const SourceLine where{source.name, lines.empty() ? errors.front().where.line : *lines.begin()};
  std::erase_if(errors, [&](const Finding& error) {
    return !is_code || lines.contains(error.where.line) ||
           (!elided.empty() && error.where.line > *elided.begin());
  });
  errors.push_back(
      {.code = Code::compile_error,
       .where = where,
       .message = "this is part of a program, and cannot run: " + what_is_missing(names, elided, is_code),
       .hint = fmt::format("give the whole program, or a kernel by itself; the nearest lesson is \"{}\"",
                           nearest_lesson(text))});
  return errors;
}

}  // namespace stridescope
