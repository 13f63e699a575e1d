#include "gpu/toolchain/diagnostics.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <fmt/core.h>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/source/headers.h"
#include "gpu/toolchain/hints.h"

namespace stridescope {
namespace {

constexpr size_t most_compile_errors = 20;
constexpr size_t longest_diagnostic_bytes = 2000;

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number);
  return number;
}

// From "a.cu(12)", "a.cu:12", "a.cu:12:5" or "a.cu:12:(.text+0x1c)".
SourceLine parse_place(std::string_view text) {
  text = trimmed(text.substr(0, text.rfind(":(.")));
  if (const size_t open = text.rfind('('); open != std::string_view::npos && text.ends_with(')')) {
    const int line = leading_number(text.substr(open + 1));
    return line > 0 ? SourceLine{std::string(text.substr(0, open)), line} : SourceLine{};
  }
  int line = 0;
  for (size_t colon = text.rfind(':'); colon != std::string_view::npos; colon = text.rfind(':')) {
    const int number = leading_number(text.substr(colon + 1));
    if (number <= 0) break;
    line = number;
    text = text.substr(0, colon);
  }
  // The linker puts its own name first.
  if (const size_t tool = text.rfind(": "); tool != std::string_view::npos) text.remove_prefix(tool + 2);
  return line > 0 ? SourceLine{std::string(text), line} : SourceLine{};
}

struct Diagnostic {
  std::vector<SourceLine> places;  // Where it is, and then what led there.
  std::string message;
  std::string detail;
};

std::optional<Diagnostic> parse_error_line(std::string_view line) {
  if (line.starts_with(' ') || line.starts_with("collect2:") || contains(line, "assembly aborted"))
    return std::nullopt;
  for (const std::string_view marker :
       {"undefined reference to", "multiple definition of", "cannot find -l"}) {
    if (const size_t at = line.find(marker); at != std::string_view::npos && at >= 2)
      return Diagnostic{{parse_place(line.substr(0, at - 2))}, std::string(line.substr(at))};
  }
  for (const std::string_view marker :
       {": error", ": fatal error", ": catastrophic error", "; error ", "; fatal ", "ptxas error",
        "ptxas fatal", "nvlink error", "nvlink fatal", "nvcc fatal"}) {
    const size_t at = line.find(marker);
    const size_t colon = at == std::string_view::npos ? at : line.find(": ", at + marker.size());
    if (colon != std::string_view::npos && !contains(line.substr(0, at), ": warning"))
      return Diagnostic{{parse_place(line.substr(0, at))}, std::string(trimmed(line.substr(colon + 2)))};
  }
  return std::nullopt;
}

// The indented lines under an error of NVIDIA's front end.
void add_detail(Diagnostic& diagnostic, std::string_view line) {
  constexpr std::string_view at_line = " at line ";
  line = trimmed(line);
  if (line.starts_with("argument types are") || line.starts_with("operand types are"))
    diagnostic.detail = line;
  const size_t at = line.rfind(at_line);
  if (at == std::string_view::npos || !contains(line, "instantiation of")) return;
  const std::string_view place = line.substr(at + at_line.size());
  const size_t of = place.find(" of ");
  diagnostic.places.push_back(
      {of == std::string_view::npos ? diagnostic.places.front().file : std::string(place.substr(of + 4)),
       leading_number(place)});
}

// What GCC prints before an error to say how it got there.
std::optional<SourceLine> parse_context_line(std::string_view line) {
  line = trimmed(line);
  if (const size_t at = line.find(":   required from"); at != std::string_view::npos)
    return parse_place(line.substr(0, at));
  if (!line.starts_with("In file included from ") && !line.starts_with("from ")) return std::nullopt;
  return parse_place(line.substr(0, line.size() - 1).substr(line.find("from ") + 4));
}

std::vector<Diagnostic> parse_diagnostics(std::string_view output) {
  std::vector<Diagnostic> diagnostics;
  std::vector<SourceLine> context;
  bool under_error = false;
  for (const std::string_view line : split(output, '\n')) {
    if (auto place = parse_context_line(line)) {
      context.push_back(*place);
    } else if (auto diagnostic = parse_error_line(line)) {
      diagnostic->places.insert(diagnostic->places.end(), context.begin(), context.end());
      context.clear();
      diagnostics.push_back(*diagnostic);
      under_error = true;
    } else if (contains(line, ": warning")) {
      context.clear();
      under_error = false;
    } else if (under_error) {
      add_detail(diagnostics.back(), line);
    }
  }
  return diagnostics;
}

const SourceFile* find_source(const std::string& file, std::span<const SourceFile> sources) {
  for (const SourceFile& source : sources) {
    if (source.name == file || absolute_path(source.compiled_as) == absolute_path(file)) return &source;
  }
  return nullptr;
}

Finding finding_of(const Diagnostic& diagnostic, std::span<const SourceFile> sources) {
  Finding finding{.code = Code::compile_error,
                  .message = shortened(diagnostic.message, longest_diagnostic_bytes),
                  .explanation = shortened(diagnostic.detail, longest_diagnostic_bytes)};
  std::string_view code;
  for (const SourceLine& place : diagnostic.places) {
    if (place.line == 0) continue;
    const SourceFile* source = find_source(place.file, sources);
    if (source == nullptr && (is_library_file(place.file) || !file_exists(place.file))) continue;
    const SourceLine where{source != nullptr ? source->name : place.file, place.line};
    if (finding.where.line != 0) {
      finding.related.push_back({where, "needed from here"});
    } else {
      finding.where = where;
      if (source != nullptr) code = source->text;
    }
  }
  if (finding.where.line == 0 && !sources.empty()) {
    finding.where.file = sources.front().name;
    code = sources.front().text;
  }
  if (const auto& places = diagnostic.places; !places.empty() && places.front().line > 0 &&
                                              is_library_file(places.front().file) &&
                                              finding.where.line == 0) {
    finding.explanation =
        fmt::format("the error is on line {} of {}", places.front().line, file_name_of(places.front().file));
    finding.hint =
        "a macro of yours may replace a name in that header: rename it, or define it after the #include";
    return finding;
  }
  add_compile_hint(finding, code);
  return finding;
}

}  // namespace

std::vector<Finding> compile_errors(std::string_view output, std::span<const SourceFile> sources) {
  std::vector<Diagnostic> diagnostics = parse_diagnostics(output);
  if (diagnostics.empty()) {
    const std::string_view text = trimmed(output);
    diagnostics.push_back(
        {.message = text.empty() ? "the compiler failed without a message" : std::string(text)});
  }
  diagnostics.resize(std::min(diagnostics.size(), most_compile_errors));
  std::vector<Finding> findings;
  for (const Diagnostic& diagnostic : diagnostics) {
    Finding finding = finding_of(diagnostic, sources);
    const bool repeated = std::any_of(findings.begin(), findings.end(), [&](const Finding& earlier) {
      return earlier.where == finding.where && earlier.message == finding.message;
    });
    if (!repeated) findings.push_back(std::move(finding));
  }
  return findings;
}

std::string missing_header(std::string_view output) {
  for (const Diagnostic& diagnostic : parse_diagnostics(output)) {
    if (const size_t end = diagnostic.message.find(": No such file or directory"); end != std::string::npos)
      return diagnostic.message.substr(0, end);
  }
  return "";
}

bool clashes_with_toolkit(std::string_view output) {
  return std::ranges::any_of(parse_diagnostics(output), [](const Diagnostic& diagnostic) {
    const std::string& message = diagnostic.message;
    return contains(message, "function") &&
           (contains(message, "has already been defined") || contains(message, "more than one instance") ||
            contains(message, "cannot overload"));
  });
}

int later_architecture(std::string_view output, int tried) {
  struct Need {
    int architecture;
    std::string_view sign;
  };
  constexpr auto needs = std::to_array<Need>({{80, "sm_80"},
                                              {80, "compute_80"},
                                              {80, "\"__reduce_"},
                                              {80, "bfloat16"},
                                              {80, "\"__hfma_relu"},
                                              {80, "\"__hmax_nan"},
                                              {80, "__nv_associate_access_property"},
                                              {90, "sm_90"},
                                              {90, "compute_90"},
                                              {90, "cluster"},
                                              {90, "argument types are: (float2 *, float2)"},
                                              {90, "argument types are: (float4 *, float4)"}});
  for (const Diagnostic& diagnostic : parse_diagnostics(output)) {
    for (const Need& need : needs) {
      if (need.architecture > tried && contains(diagnostic.message + diagnostic.detail, need.sign))
        return need.architecture;
    }
  }
  return 0;
}

}  // namespace stridescope
