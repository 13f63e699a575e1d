#include "gpu/toolchain/kernel_parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/source/mend/mend.h"
#include "gpu/source/opencl_text.h"
#include "gpu/source/outline.h"
#include "gpu/toolchain/mdspan.h"

namespace stridescope {
namespace {

constexpr size_t most_parts = 256;
constexpr int64_t most_array_parts = 8;

std::vector<RecordMember> members_of(const CppType& type) {
  const auto is_array = [](const CppField& field) { return field.type->kind == CppType::Kind::array; };
  if (std::ranges::none_of(type.fields, is_array)) return {};
  return transformed(type.fields, [&](const CppField& field) {
    return RecordMember{field.name, field.offset_bytes, field.type->size_bytes,
                        is_array(field) ? field.type->count : 0};
  });
}

void add_parts(const std::string& name, const CppType& type, int64_t offset_bytes,
               std::vector<ParameterPart>& parts) {
  if (parts.size() >= most_parts) return;
  ParameterPart part{.name = name, .offset_bytes = offset_bytes, .size_bytes = type.size_bytes};
  if (type.kind == CppType::Kind::pointer) {
    part.kind = ParameterPart::Kind::pointer;
    part.size_bytes = sizeof(DeviceAddress);
    if (type.element) {
      part.pointee_bytes = type.element->size_bytes;
      part.pointee_name = type.element->name;
      part.pointee_members = members_of(*type.element);
    }
    parts.push_back(std::move(part));
  } else if (type.kind == CppType::Kind::number && type.size_bytes <= 8 &&
             (type.scalar == ScalarKind::signed_integer || type.scalar == ScalarKind::unsigned_integer)) {
    if (type.scalar == ScalarKind::unsigned_integer) part.kind = ParameterPart::Kind::unsigned_integer;
    parts.push_back(std::move(part));
  } else if (type.kind == CppType::Kind::array && type.count <= most_array_parts) {
    for (int64_t n = 0; n < type.count; ++n)
      add_parts(fmt::format("{}[{}]", name, n), *type.element, offset_bytes + n * type.element->size_bytes,
                parts);
  }
  for (const CppField& field : type.fields) {
    if (field.bits == 0)
      add_parts(field.name.empty() ? name : name + "." + field.name, *field.type,
                offset_bytes + field.offset_bytes, parts);
  }
}

// The last name before any brackets or default, or the one in `float (*rows)[8]`.
std::string declared_name(Tokens parameter) {
  const auto end =
      std::ranges::find_if(parameter, [](const Token& token) { return is_one_of(token.text, "[ ="); });
  for (auto token = end;
       token != parameter.begin() + (parameter.empty() ? 0 : 1) && token != parameter.begin(); --token) {
    if (token[-1].kind == TokenKind::name) return std::string(token[-1].text);
  }
  return "";
}

// From the end of what stands before the kernel to the end of its body.
bool stands_at(const KernelDeclaration& kernel, Tokens tokens, size_t offset) {
  if (kernel.body.empty()) return false;
  const auto body = static_cast<size_t>(kernel.body.data() - tokens.data());
  size_t first = body - 1;
  while (first > 0 && !is_one_of(tokens[first - 1].text, "; { }")) --first;
  const size_t after = body + kernel.body.size();
  return (first == 0 || offset >= tokens[first - 1].end()) &&
         (after == tokens.size() || offset < tokens[after].offset);
}

// The kernel's own, and those of the file that stand in no kernel.
std::vector<ViewDeclaration> views_in_comments(const SourceFile& source, Tokens tokens,
                                               const KernelDeclaration& kernel) {
  constexpr std::string_view marker = "stridescope:";
  if (!contains(source.text, marker)) return {};
  const std::vector<KernelDeclaration> kernels = find_kernels(tokens);
  std::vector<ViewDeclaration> views;
  for (const Token& token : tokenize(source.text, Comments::kept)) {
    if (token.kind != TokenKind::comment || !contains(token.text, marker)) continue;
    const auto is_at = [&](const KernelDeclaration& each) { return stands_at(each, tokens, token.offset); };
    if (!is_at(kernel) && std::ranges::any_of(kernels, is_at)) continue;
    int line = token.line;
    for (std::string_view text : split(token.text, '\n')) {
      text = text.substr(0, text.rfind("*/"));
      const size_t at = text.find(marker);
      text = at == std::string_view::npos ? "" : trimmed(text.substr(at + marker.size()));
      if (text.starts_with("view ") || text.starts_with("view\t") || text == "view")
        views.push_back({std::string(trimmed(text.substr(4))),
                         {source.name, line},
                         is_at(kernel) ? ViewDeclaration::Scope::kernel : ViewDeclaration::Scope::none});
      ++line;
    }
  }
  return views;
}

}  // namespace

DescribeKernel describe_parameters(ModuleId module, const KernelInfo& kernel, std::vector<CppField> types,
                                   std::span<const SourceFile> sources) {
  DescribeKernel described{module, kernel.name};
  const auto given = std::ranges::find(sources, kernel.defined_at.file, &SourceFile::name);
  SourceFile source = given != sources.end() ? *given : SourceFile();
  std::vector<Mend> mends;
  source.text = as_plain_code(as_cuda_text(source.text), mends);
  const std::vector<Token> tokens = tokenize(source.text);
  for (const KernelDeclaration& declared : find_kernels(tokens)) {
    const int last_line = declared.body.empty() ? declared.line : declared.body.back().line;
    if (declared.line != kernel.defined_at.line &&
        (declared.line > kernel.defined_at.line || last_line < kernel.defined_at.line))
      continue;
    if (!contains(kernel.display_name, declared.name.substr(declared.name.rfind(':') + 1))) continue;
    for (size_t n = 0; declared.parameters.size() == types.size() && n < types.size(); ++n)
      types[n].name = declared_name(declared.parameters[n]);
    std::ranges::copy(views_in_comments(source, tokens, declared), std::back_inserter(described.views));
    break;
  }
  for (size_t n = 0; types.size() == kernel.parameters.size() && n < types.size(); ++n) {
    const size_t first = described.parts.size();
    add_parts(types[n].name, *types[n].type, kernel.parameters[n].offset_bytes, described.parts);
    if (const auto view = name_mdspan_parts(types[n], std::span(described.parts).subspan(first)))
      described.views.push_back({view->declaration()});
  }
  return described;
}

}  // namespace stridescope
