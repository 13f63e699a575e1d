#include "gpu/toolchain/kernel_compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <set>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/ptx/names.h"
#include "gpu/ptx/parser.h"
#include "gpu/source/headers.h"
#include "gpu/source/mend/mend.h"
#include "gpu/source/tokens.h"
#include "gpu/toolchain/debug_types.h"
#include "gpu/toolchain/diagnostics.h"
#include "gpu/toolchain/nvcc.h"
#include "gpu/toolchain/other_kernels.h"
#include "gpu/toolchain/ptx_compiler.h"

namespace stridescope {
namespace {

constexpr size_t remembered_compilations = 32;
constexpr std::string_view probe_prefix = "stridescope_probe_";

std::string probe_name(size_t question) { return fmt::format("{}{}", probe_prefix, question); }

std::string probe_file() { return fmt::format("{}probes.cu", generated_folder); }

// One line for each question: a variable that points to what is asked about. This instantiates templates,
// and makes the debug information describe the type. A plain pointer would leave a struct undescribed, so it
// points to an array of one.
std::string probes_for(const std::vector<Question>& questions) {
  std::string text = "\n\n" + line_directive(1, probe_file());
  for (size_t index = 0; index < questions.size(); ++index) {
    const std::string name = replace_all(questions[index].name, "\n", " ");
    const std::string probe = probe_name(index);
    if (questions[index].kind == Question::Kind::kernel) {
      text += fmt::format("__device__ auto* {} = {};\n", probe, name);
    } else {
      text +=
          fmt::format("using {0}_t = {1}; __device__ {0}_t (*{0})[1]; static_assert(sizeof *{0}, \"\");\n",
                      probe, questions[index].kind == Question::Kind::type ? name : "decltype(" + name + ")");
    }
  }
  return text;
}

struct ProbedCode {
  explicit ProbedCode(const std::string& compiled) : text(compiled), module(ptx::parse(text)) {}

  // The kernel that a question's probe points to. Null if it is something else, or has no body.
  [[nodiscard]] const ptx::Function* kernel(size_t question) const {
    const auto probe = std::ranges::find(module.variables, probe_name(question), &ptx::Variable::name);
    if (probe == module.variables.end() || probe->relocations.empty()) return nullptr;
    const auto found =
        std::ranges::find(module.functions, probe->relocations.front().symbol, &ptx::Function::name);
    return found != module.functions.end() && found->is_kernel && found->is_defined ? &*found : nullptr;
  }

  // Without the probes, and the variables that neither the code nor a question names: NVRTC makes one of
  // every `const int` at file scope.
  [[nodiscard]] std::string only_what_runs(const std::vector<Question>& questions) const {
    const std::set<std::string> named = ptx::names_used(module);
    return ptx::without_variables(text, module, [&](const ptx::Variable& variable) {
      if (variable.name.starts_with(probe_prefix)) return true;
      return variable.space == ptx::StateSpace::global && !variable.is_visible &&
             !named.contains(variable.name) &&
             std::ranges::count(questions,
                                Question{Question::Kind::variable, ptx::display_name(variable.name)}) == 0;
    });
  }

  const std::string& text;
  ptx::Module module;
};

class KernelBuild {
 public:
  KernelBuild(const KernelRequest& request, const std::vector<SourceFile>& headers, const RunControl& control)
      : request_(request),
        control_(control),
        toolkit_(require_toolkit()),
        settings_(request.settings),
        code_(request.source, settings_.include_dirs) {
    result_.sources.push_back(request.source);
    if (settings_.sandbox) confine();
    std::ranges::copy_if(headers, std::back_inserter(result_.sources),
                         [&](const SourceFile& header) { return may_show(header.compiled_as); });
    settings_.include_dirs.insert(settings_.include_dirs.begin(), folder_of(request.source.compiled_as));
  }

  CompiledKernels run() && {
    auto [wanted, as_written] = compile_with_probes();
    if (!(wanted.ptx && as_written.ptx) && code_.mend()) {
      std::tie(wanted, as_written) = compile_with_probes();
      result_.remarks = code_.copy().remarks;
    }
    if (!wanted.ptx) do_without_missing_headers(wanted, as_written);
    if (control_.should_stop()) return {};
    result_.sources.front() = code_.source();
    if (wanted.ptx && as_written.ptx) {
      take(ProbedCode(*wanted.ptx), ProbedCode(*as_written.ptx));
    } else {
      explain_failure(wanted.ptx ? as_written.errors : wanted.errors);
    }
    return std::move(result_);
  }

 private:
  void confine() {
    readable_ = headers_beside(request_.source);
    for (const std::string& folder : settings_.include_dirs) readable_.push_back(absolute_path(folder));
    sandbox_.emplace(toolkit_, readable_, scratch_.emplace().path(), control_);
  }

  // Through #include and #line, code can name any file, and reports quote their sources.
  [[nodiscard]] bool may_show(const std::string& path) const { return !sandbox_ || sandbox_->shares(path); }

  [[nodiscard]] CompilerOutput compile(const std::string& text, bool as_written) const {
    CompilerSettings settings = settings_;
    settings.as_written = as_written;
    return compile_to_ptx(toolkit_, text, settings, control_, readable_);
  }

  // As wanted, and as written. Types come only with -G, so optimised code is compiled twice, side by side.
  [[nodiscard]] std::pair<CompilerOutput, CompilerOutput> compile_with_probes() const {
    const std::string probed = code_.text() + probes_for(request_.questions);
    std::future<CompilerOutput> beside;
    if (!settings_.as_written)
      beside = std::async(std::launch::async, [&] { return compile(probed, false); });
    const CompilerOutput as_written = compile(probed, true);
    return {beside.valid() ? beside.get() : as_written, as_written};
  }

  // If the kernels need them after all, the first errors stand.
  void do_without_missing_headers(CompilerOutput& wanted, CompilerOutput& as_written) {
    const SourceToCompile whole = code_;
    std::pair outputs(wanted, as_written);
    while (!outputs.first.ptx && !missing_header(outputs.first.errors).empty() &&
           code_.do_without(missing_header(outputs.first.errors)))
      outputs = compile_with_probes();
    if (outputs.first.ptx && outputs.second.ptx) {
      std::tie(wanted, as_written) = outputs;
      result_.remarks = code_.copy().remarks;
    } else {
      code_ = whole;
    }
  }

  void explain_failure(const std::string& log) {
    const std::vector<SourceFile> probes{{probe_file(), probe_file(), ""}};
    const std::vector<Finding> in_probes = compile_errors(log, probes);
    const std::string probe_error = "\n" + probe_file() + "(";
    if (!contains("\n" + log, probe_error)) {
      result_.errors = compile_errors(log, result_.sources);
      return;
    }
    // An unclosed brace in the code also shows as an error in the probes.
    const CompilerOutput alone = compile(code_.text(), false);
    const auto first = std::ranges::find_if(in_probes, [](const Finding& finding) {
      return finding.where.file == probe_file() && finding.where.line > 0;
    });
    if (alone.ptx && first != in_probes.end()) {
      result_.refusal = {std::min(static_cast<size_t>(first->where.line), request_.questions.size()) - 1,
                         first->message};
    } else {
      result_.errors = compile_errors(alone.ptx ? log : alone.errors, result_.sources);
    }
  }

  // Where the optimiser has emptied a kernel, the code as written runs instead.
  bool empties_a_kernel(const ProbedCode& wanted, const ProbedCode& as_written) {
    for (size_t index = 0; index < request_.questions.size(); ++index) {
      const ptx::Function* optimised = wanted.kernel(index);
      const ptx::Function* whole = as_written.kernel(index);
      if (optimised == nullptr || whole == nullptr || does_anything(*optimised) || !does_anything(*whole))
        continue;
      result_.remarks.push_back(fmt::format(
          "{} stores nothing, so the optimiser removes all of it. The code is shown as written instead.",
          request_.questions[index].name));
      return true;
    }
    return false;
  }

  void take(const ProbedCode& wanted, const ProbedCode& as_written) {
    const ProbedCode& chosen = empties_a_kernel(wanted, as_written) ? as_written : wanted;
    DebugTypes types(as_written.text);
    for (size_t index = 0; index < request_.questions.size(); ++index) {
      Answer& answer = result_.answers.emplace_back();
      if (request_.questions[index].kind != Question::Kind::kernel) {
        answer.type = types.pointed_element(probe_name(index));
        continue;
      }
      const ptx::Function* kernel = chosen.kernel(index);
      if (kernel == nullptr) {
        result_.refusal = {index, "it is not a __global__ function with a body"};
        return;
      }
      answer.entry = kernel->name;
      answer.parameters = types.parameters(probe_name(index), answer.entry);
    }
    result_.ptx = chosen.only_what_runs(request_.questions);
    add_compiled_files(chosen.module);
    if (chosen.text != as_written.text)
      result_.as_written = std::make_shared<const LoadModule>(LoadModule{{as_written.text}, result_.sources});
  }

  [[nodiscard]] bool is_named_by_line_directive(const std::string& path) const {
    return std::ranges::any_of(result_.sources, [&](const SourceFile& source) {
      return std::ranges::count(files_named_as_lines(source.text), file_name_of(path), file_name_of) > 0;
    });
  }

  // The compiler may spell a header's path in its own way, or have reached it through a macro.
  void add_compiled_files(const ptx::Module& module) {
    for (const auto& [number, path] : module.files) {
      const auto known = std::ranges::find(result_.sources, path, &SourceFile::compiled_as);
      if (known != result_.sources.end() || is_library_file(path)) continue;
      if (is_regular_file(path) && may_show(path)) {
        result_.sources.push_back(read_header(path));
      } else if (is_named_by_line_directive(path)) {
        result_.sources.push_back({file_name_of(path), path, ""});
      }
    }
  }

  const KernelRequest& request_;
  const RunControl& control_;
  Toolkit toolkit_;
  CompilerSettings settings_;
  SourceToCompile code_;
  std::vector<std::string> readable_;
  std::optional<ScratchFolder> scratch_;
  std::optional<Sandbox> sandbox_;
  CompiledKernels result_;
};

CompiledKernels compile_anew(const KernelRequest& request, const std::vector<SourceFile>& headers,
                             const RunControl& control) {
  const KernelLanguage language = language_of(request.source.name, request.source.text);
  if (language == KernelLanguage::ptx) return take_ptx_kernels(request);
  return language == KernelLanguage::opencl ? compile_opencl_kernels(request, control)
                                            : KernelBuild(request, headers, control).run();
}

bool same_source(const SourceFile& a, const SourceFile& b) {
  return a.name == b.name && a.compiled_as == b.compiled_as && a.text == b.text;
}

}  // namespace

std::shared_ptr<const CompiledKernels> KernelCompiler::compile(const KernelRequest& request,
                                                               const RunControl& control) {
  std::vector<SourceFile> headers = user_headers(request.source, request.settings.include_dirs);
  const auto known = std::ranges::find_if(recent_, [&](const Remembered& old) {
    return old.request.settings == request.settings && old.request.questions == request.questions &&
           same_source(old.request.source, request.source) &&
           std::ranges::equal(old.headers, headers, same_source);
  });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return known->result;
  }
  auto result = std::make_shared<const CompiledKernels>(compile_anew(request, headers, control));
  if (control.should_stop()) return nullptr;
  recent_.push_front({request, std::move(headers), result});
  if (recent_.size() > remembered_compilations) recent_.pop_back();
  return result;
}

}  // namespace stridescope
