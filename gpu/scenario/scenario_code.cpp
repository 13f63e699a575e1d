#include "gpu/scenario/scenario_code.h"

#include <fmt/core.h>

#include <algorithm>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/scenario/guess/kernels_as_cuda.h"
#include "gpu/source/outline.h"

namespace stridescope {
namespace {

CompilerSettings settings_for(const Scenario& scenario, CompilerSettings settings, Resolver& resolver) {
  const std::vector<std::string> defines = resolver.defines();
  settings.defines.insert(settings.defines.begin(), defines.begin(), defines.end());
  for (const std::string& folder : scenario.include_dirs) {
    settings.include_dirs.push_back(path_beside(scenario.path, folder));
    if (settings.sandbox && !really_lies_in(settings.include_dirs.back(), folder_of(scenario.path))) {
      throw UserError(scenario_line(scenario, 0),
                      fmt::format("with --sandbox, a scenario cannot include from {}, which is outside its "
                                  "folder; use -I if you trust it",
                                  folder));
    }
  }
  settings.as_written = settings.as_written || scenario.as_written;
  return settings;
}

std::string explain_missing_kernel(const std::string& name, const CompiledKernels& compiled,
                                   const std::string& compiler_text) {
  const std::string base(trimmed(name.substr(0, name.find('<'))));
  std::vector<std::string> names;
  bool is_template = false;
  for (const SourceFile& source : compiled.sources) {
    const std::string text = kernels_as_cuda(source.name, source.text);
    const std::vector<Token> tokens = tokenize(text);
    for (const KernelDeclaration& kernel : find_kernels(tokens)) {
      names.push_back(kernel.name);
      is_template |= kernel.name == base && !kernel.template_parameters.empty();
    }
  }
  const auto namesakes = std::ranges::count(names, base);
  if (is_template && base == name)
    return fmt::format("`{0}` is a template: name an instance, such as \"{0}<float>\"", name);
  if (namesakes > 1 && !contains(compiler_text, "is undefined"))
    return fmt::format(
        "several kernels are called `{0}`: pick one with a cast, such as \"(void (*)(float*, int)){0}\"",
        name);
  if (namesakes == 1 || !contains(compiler_text, "is undefined"))
    return fmt::format("`{}` cannot be launched: {}", name, compiler_text);
  const auto inside =
      std::ranges::find_if(names, [&](const std::string& other) { return other.ends_with("::" + base); });
  return fmt::format(
      "there is no kernel `{}`{}", name,
      inside != names.end() ? fmt::format("; did you mean `{}`?", *inside) : suggest(base, names, "kernels"));
}

std::string explain_refusal(const Question& question, const CompiledKernels& compiled,
                            const std::string& compiler_text) {
  if (question.kind == Question::Kind::kernel)
    return explain_missing_kernel(question.name, compiled, compiler_text);
  if (question.kind == Question::Kind::variable)
    return fmt::format("the code has no __constant__ or __device__ variable `{}`", question.name);
  const auto nearest =
      nearest_word(question.name, {"float", "double", "int", "unsigned int", "char", "unsigned char", "short",
                                   "long", "half", "bool", "float2", "float3", "float4", "uchar3", "uchar4"});
  return fmt::format("`{}` is neither a CUDA type, nor a type that the code defines, nor a size in bytes{}",
                     question.name, nearest ? fmt::format("; did you mean `{}`?", *nearest) : "");
}

}  // namespace

ScenarioCode compile_scenario(const Scenario& scenario, const CompilerSettings& given, Resolver& resolver,
                              KernelCompiler& compiler, const RunControl& control) {
  const std::string name = code_file_name(scenario);

  KernelRequest request{SourceFile{name, absolute_path(name), code_on_its_lines(scenario)},
                        settings_for(scenario, given, resolver)};
  std::vector<int> lines;
  const auto ask = [&](const Question& question, int line) {
    const auto index =
        static_cast<size_t>(std::ranges::find(request.questions, question) - request.questions.begin());
    if (index == request.questions.size()) {
      request.questions.push_back(question);
      lines.push_back(line);
    }
    return index;
  };
  for (const LaunchSpec& launch : scenario.launches)
    ask({Question::Kind::kernel, launch.kernel}, launch.kernel_line != 0 ? launch.kernel_line : launch.line);
  for (const BufferSpec& buffer : scenario.buffers) {
    for (const Question& question : resolver.questions_about(buffer))
      ask(question, question.kind == Question::Kind::type ? buffer.type.line : buffer.line);
  }

  ScenarioCode code{compiler.compile(request, control)};
  if (!code.compiled || !code.compiled->errors.empty()) return code;
  if (const auto& refusal = code.compiled->refusal) {
    throw UserError(
        scenario_line(scenario, lines[refusal->question]),
        explain_refusal(request.questions[refusal->question], *code.compiled, refusal->compiler_text));
  }
  for (size_t index = 0; index < request.questions.size(); ++index) {
    if (request.questions[index].kind != Question::Kind::kernel)
      resolver.learn_type(request.questions[index].name, code.compiled->answers[index].type);
  }
  for (const LaunchSpec& launch : scenario.launches)
    code.kernels.push_back(
        &code.compiled->answers[ask({Question::Kind::kernel, launch.kernel}, launch.line)]);
  return code;
}

}  // namespace stridescope
