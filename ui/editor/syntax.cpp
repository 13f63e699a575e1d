#include "ui/editor/syntax.h"

#include <algorithm>
#include <string>

#include "gpu/base/text.h"
#include "gpu/model/element_type.h"
#include "gpu/source/opencl_text.h"
#include "gpu/source/tokens.h"

namespace stridescope::ui {
namespace {

constexpr std::string_view keywords =
    " alignas auto break case class const constexpr continue default delete do else enum extern false for "
    "goto if"
    " inline namespace new nullptr operator private public reinterpret_cast return sizeof static static_cast "
    "struct"
    " switch template this true typedef typename union using virtual volatile while __global__ __device__ "
    "__host__"
    " __shared__ __constant__ __managed__ __restrict__ __forceinline__ __launch_bounds__ ";
constexpr std::string_view type_words =
    " void bool signed unsigned long size_t ptrdiff_t dim3 cudaPitchedPtr cudaExtent ";
constexpr std::string_view builtin_words = " threadIdx blockIdx blockDim gridDim warpSize ";

SyntaxKind kind_of_name(std::string_view name, bool is_opencl) {
  const std::string spaced = " " + std::string(name) + " ";
  if (contains(keywords, spaced) || (is_opencl && is_opencl_qualifier(name))) return SyntaxKind::keyword;
  if (contains(type_words, spaced) || find_element_type(name)) return SyntaxKind::type;
  const bool of_cuda = name.starts_with("cuda") || name.starts_with("atomic") || name.starts_with("__");
  const bool of_opencl = name.starts_with("cl_") || name.starts_with("CL_") || name.starts_with("CLK_") ||
                         !index_named_by(name).empty();
  return of_cuda || of_opencl || contains(builtin_words, spaced) ? SyntaxKind::builtin : SyntaxKind::plain;
}

// TOML is near enough to C++: its comments read as directives.
SyntaxKind kind_of(const Token& token, Language language, bool is_opencl) {
  const bool toml = language == Language::toml;
  switch (token.kind) {
    case TokenKind::name: return toml ? SyntaxKind::plain : kind_of_name(token.text, is_opencl);
    case TokenKind::number: return SyntaxKind::number;
    case TokenKind::literal: return SyntaxKind::string;
    case TokenKind::directive: return toml ? SyntaxKind::comment : SyntaxKind::keyword;
    case TokenKind::comment: return SyntaxKind::comment;
    case TokenKind::symbol: break;
  }
  return SyntaxKind::plain;
}

}  // namespace

std::vector<SyntaxKind> classify_bytes(std::string_view text, Language language) {
  std::vector<SyntaxKind> kinds(text.size(), SyntaxKind::plain);
  if (language == Language::plain) return kinds;
  const bool is_opencl = is_opencl_code(text);
  size_t classified = 0;
  for (const Token& token : tokenize(text, Comments::kept)) {
    if (token.offset < classified) continue;
    const bool starts_table =
        token.text.starts_with('[') && token.offset > 0 && text[token.offset - 1] == '\n';
    const bool takes_line = language == Language::toml && (starts_table || token.text == "#");
    classified = takes_line ? std::min(text.find('\n', token.offset), text.size()) : token.end();
    const SyntaxKind line_kind = starts_table ? SyntaxKind::keyword : SyntaxKind::comment;
    std::ranges::fill(std::span(kinds).first(classified).subspan(token.offset),
                      takes_line ? line_kind : kind_of(token, language, is_opencl));
  }
  return kinds;
}

}  // namespace stridescope::ui
