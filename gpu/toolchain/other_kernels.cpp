#include "gpu/toolchain/other_kernels.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/ptx/lexer.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/parser.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/mend.h"
#include "gpu/source/opencl_text.h"
#include "gpu/source/tokens.h"
#include "gpu/toolchain/opencl_compiler.h"

namespace stridescope {
namespace {

std::string type_probe_name(size_t question) { return fmt::format("stridescope_probe_{}", question); }

// A kernel for each type that is asked about.
std::string type_probes(const std::vector<Question>& questions) {
  std::string text = "\n" + line_directive(1, fmt::format("{}probes.cl", generated_folder));
  for (size_t index = 0; index < questions.size(); ++index) {
    if (questions[index].kind == Question::Kind::type)
      text += fmt::format("kernel void {}(global {}* p) {{}}\n", type_probe_name(index),
                          replace_all(questions[index].name, "\n", " "));
  }
  return text;
}

void answer_from_opencl(const std::vector<Question>& questions, const std::vector<OpenclKernel>& kernels,
                        CompiledKernels& result) {
  for (size_t index = 0; index < questions.size() && !result.refusal; ++index) {
    const bool is_type = questions[index].kind == Question::Kind::type;
    const auto kernel = std::ranges::find(kernels, is_type ? type_probe_name(index) : questions[index].name,
                                          &OpenclKernel::name);
    if (kernel == kernels.end() || (is_type && !kernel->parameters.front().field.type->element)) {
      result.refusal = {index, "it is undefined"};
    } else if (is_type) {
      result.answers.push_back({.type = *kernel->parameters.front().field.type->element});
    } else {
      result.answers.push_back({kernel->name, transformed(kernel->parameters, &OpenclParameter::field)});
    }
  }
}

// Each statement then has its own line of the PTX as its place.
std::string with_own_lines(const SourceFile& source) {
  const std::string_view text = source.text;
  std::string marked;
  size_t copied = 0;
  int line = 1;
  int depth = 0;
  bool starts_statement = false;
  for (ptx::Lexer lexer(text); lexer.peek().kind != ptx::Token::Kind::end;) {
    const bool is_instruction =
        lexer.at("@") || (lexer.peek().kind == ptx::Token::Kind::word && !lexer.at_directive());
    const std::string_view token = lexer.take().text;
    if (starts_statement && is_instruction && depth > 0) {
      const std::string_view before =
          text.substr(copied, static_cast<size_t>(token.data() - text.data()) - copied);
      line += static_cast<int>(std::ranges::count(before, '\n'));
      marked += fmt::format("{}.loc 1 {} 0 ", before, line);
      copied += before.size();
    }
    // Braces in the middle of a statement hold operands or values.
    const bool opens_scope = token == "{" && (starts_statement || lexer.at_directive());
    const bool closes_scope = token == "}" && starts_statement;
    depth += (opens_scope ? 1 : 0) - (closes_scope ? 1 : 0);
    starts_statement = opens_scope || closes_scope || token == ";" || token == ":";
  }
  return fmt::format("{}{}\n.file 1 \"{}\"\n", marked, text.substr(copied),
                     escaped_for_c(source.compiled_as));
}

CppField field_of(const ptx::Variable& parameter, size_t place) {
  const int64_t bytes = ptx::size_bytes(parameter.type);
  CppType type{CppType::Kind::number, fmt::format(".{}", ptx::name_of(parameter.type)), bytes,
               ptx::is_floating(parameter.type) ? ScalarKind::floating : ScalarKind::unsigned_integer};
  if (parameter.is_array) {
    const int64_t word_bytes = std::clamp<int64_t>(parameter.alignment_bytes, 1, 4);
    type = {.kind = CppType::Kind::array,
            .name = type.name + "[]",
            .size_bytes = parameter.size_bytes,
            .element = std::make_shared<const CppType>(
                CppType{CppType::Kind::number, "word", word_bytes, ScalarKind::unsigned_integer}),
            .count = parameter.size_bytes / word_bytes};
  }
  return {fmt::format("param_{}", place), std::make_shared<const CppType>(std::move(type))};
}

void answer_from_ptx(const std::vector<Question>& questions, const ptx::Module& module,
                     CompiledKernels& result) {
  for (size_t index = 0; index < questions.size() && !result.refusal; ++index) {
    const Question& question = questions[index];
    const auto is_meant = [&](const auto& declared) {
      return declared.name == question.name || ptx::display_name(declared.name) == question.name;
    };
    const auto kernel = std::ranges::find_if(module.functions, is_meant);
    const auto variable = std::ranges::find_if(module.variables, is_meant);
    Answer& answer = result.answers.emplace_back();
    if (question.kind == Question::Kind::kernel && kernel != module.functions.end() && kernel->is_kernel &&
        kernel->is_defined) {
      answer.entry = kernel->name;
      for (const ptx::Variable& parameter : kernel->parameters)
        answer.parameters.push_back(field_of(parameter, answer.parameters.size()));
    } else if (question.kind == Question::Kind::variable && variable != module.variables.end()) {
      answer.type = *field_of(*variable, 0).type;
    } else {
      result.refusal = {index, "it is undefined"};
    }
  }
}

// Of the libraries that kernels are written with.
bool is_python_library(const std::string& path) {
  return contains(path, "-packages/triton/") || contains(path, "-packages/numba");
}

}  // namespace

KernelLanguage language_of(const std::string& path, std::string_view text) {
  if (extension_of(path) == ".ptx") return KernelLanguage::ptx;
  if (extension_of(path) == ".cl" || is_opencl_code(text)) return KernelLanguage::opencl;
  if (!contains(text, ".version")) return KernelLanguage::cuda;
  const std::vector<Token> tokens = tokenize(text);
  return text_at(tokens, 0) == "." && text_at(tokens, 1) == "version" ? KernelLanguage::ptx
                                                                      : KernelLanguage::cuda;
}

CompiledKernels compile_opencl_kernels(const KernelRequest& request, const RunControl& control) {
  const SourceFile& source = request.source;
  const std::string code = line_directive(1, source.compiled_as) + source.text;
  OpenclRequest asked{code + type_probes(request.questions), request.settings.defines,
                      request.settings.include_dirs};
  std::optional<ScratchFolder> scratch;
  std::optional<Sandbox> sandbox;
  if (request.settings.sandbox) {
    std::vector<std::string> readable = headers_beside(source);
    for (const std::string& folder : asked.include_dirs) readable.push_back(absolute_path(folder));
    asked.sandbox = &sandbox.emplace(require_toolkit(), readable, scratch.emplace().path(), control);
  }
  asked.include_dirs.insert(asked.include_dirs.begin(), folder_of(source.compiled_as));
  const CompiledOpencl compiled = compile_opencl(asked, control);
  CompiledKernels result{.sources = {source}, .dialect = Dialect::opencl};
  if (!compiled.succeeded) {
    asked.text = code;
    const CompiledOpencl alone = compile_opencl(asked, control);
    if (alone.succeeded) {
      const auto type = std::ranges::find_if(request.questions, [&](const Question& question) {
        return question.kind == Question::Kind::type && contains(compiled.log, question.name);
      });
      result.refusal = {
          type != request.questions.end() ? static_cast<size_t>(type - request.questions.begin()) : 0,
          compiled.log};
    } else {
      result.errors = opencl_errors(alone.log, result.sources);
    }
    return result;
  }
  for (const std::string& path : compiled.files) {
    if (path != source.compiled_as && is_regular_file(path) && (!sandbox || sandbox->shares(path)))
      result.sources.push_back(read_header(path));
  }
  answer_from_opencl(request.questions, compiled.kernels, result);
  result.ptx = request.settings.as_written ? compiled.as_written : compiled.ptx;
  if (!request.settings.as_written)
    result.as_written = std::make_shared<const LoadModule>(LoadModule{{compiled.as_written}, result.sources});
  return result;
}

CompiledKernels take_ptx_kernels(const KernelRequest& request) {
  const SourceFile& source = request.source;
  CompiledKernels result{.sources = {source},
                         .dialect = contains(source.text, "NumbaEnv") ? Dialect::numba : Dialect::cuda};
  ptx::Module module;
  try {
    module = ptx::parse(source.text);
  } catch (const UserError& error) {
    result.errors = {
        {.code = Code::compile_error, .where = {source.name, error.where().line}, .message = error.what()}};
    return result;
  }
  for (const auto& [number, path] : module.files) {
    if (is_library_file(path) || is_python_library(path)) continue;
    const std::string found = path_beside(source.compiled_as, path);
    const bool may_show = !request.settings.sandbox || really_lies_in(found, folder_of(source.compiled_as));
    result.sources.push_back(is_regular_file(found) && may_show ? read_header(found) : SourceFile{path});
    result.sources.back().compiled_as = path;
  }
  const std::string text = module.files.empty() ? with_own_lines(source) : source.text;
  if (module.files.empty()) module = ptx::parse(text);
  answer_from_ptx(request.questions, module, result);
  const std::set<std::string> named = ptx::names_used(module);
  result.ptx = ptx::without_variables(text, module, [&](const ptx::Variable& variable) {
    return !named.contains(variable.name) &&
           std::ranges::count(request.questions, ptx::display_name(variable.name), &Question::name) == 0;
  });
  return result;
}

}  // namespace stridescope
