#include "gpu/scenario/play_scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <utility>

#include "gpu/base/text.h"
#include "gpu/scenario/arguments.h"
#include "gpu/scenario/scenario_code.h"
#include "gpu/scenario/texture_of.h"
#include "gpu/toolchain/kernel_parameters.h"
#include "gpu/toolchain/unrun_code.h"
#include "gpu/toolchain/unsupported.h"

namespace stridescope {
namespace {

// A scenario has no host memory of its own, so any address that is not a device's will do.
constexpr uint64_t scenario_host_address = 0x10000;
constexpr double default_tolerance = 1e-5;

bool has_expected_values(const BufferSpec& buffer) { return buffer.value || !buffer.value_file.empty(); }

// Between the buffer and its elements packed on the host.
Copy upload_of(const Layout& layout, DeviceAddress address, bool flat) {
  const int64_t packed_bytes = layout.packed_bytes();
  if (flat)
    return {CopyForm::flat,
            {scenario_host_address, packed_bytes, packed_bytes},
            {address, packed_bytes, packed_bytes},
            {packed_bytes, 1, 1}};
  return {layout.extent.z > 1 ? CopyForm::slices : CopyForm::rows,
          {scenario_host_address, layout.row_bytes(), layout.row_bytes() * layout.extent.y},
          {address, layout.pitch_bytes(), layout.slice_pitch_bytes()},
          {layout.row_bytes(), layout.extent.y, layout.extent.z}};
}

// Code that stands in the scenario is shown with the lines round it.
SourceFile code_source(const Scenario& scenario) {
  const bool is_in_text = scenario.source.empty() && contains(scenario.text, scenario.code);
  return {code_file_name(scenario), "", is_in_text ? scenario.text : code_on_its_lines(scenario)};
}

// "$2[n]" is about the second parameter, whatever its name.
std::string with_pointer_named(const std::string& view, const KernelInfo& kernel,
                               const DescribeKernel& described) {
  const size_t end = std::min(view.find('['), view.size());
  const int64_t place = view.starts_with('$') ? parse_whole_number(view.substr(1, end - 1)).value_or(0) : 0;
  if (place < 1 || place > std::ssize(kernel.parameters)) return view;
  const auto part =
      std::ranges::find(described.parts, kernel.parameters[static_cast<size_t>(place - 1)].offset_bytes,
                        &ParameterPart::offset_bytes);
  return part != described.parts.end() ? part->name + view.substr(end) : view;
}

// One run of a scenario. Each phase returns false once the run cannot go on.
class ScenarioRun {
 public:
  ScenarioRun(const Scenario& scenario, const ScenarioOptions& options, StepSink& sink, Resolver& resolver,
              DataCache& data, RunControl& control)
      : scenario_(scenario),
        options_(options),
        sink_(sink),
        data_(data),
        control_(control),
        resolver_(resolver),
        played_{{code_source(scenario)}, scenario.remarks} {
    if (!scenario.path.empty() && !scenario.source.empty())
      played_.sources.push_back({scenario.path, "", scenario.text});
  }

  PlayedScenario run(KernelCompiler& compiler) && {
    if (load(compiler) && allocate() && prepare()) {
      send_steps();
    } else if (!abandoned_ && control_.timed_out() && !control_.cancelled()) {
      report({.code = Code::timeout,
              .where = scenario_line(scenario_, 0),
              .message = code_.compiled ? "the time ran out while the buffers' data was worked out"
                                        : "the time ran out while compiling",
              .hint = "allow more with --timeout"});
    }
    return std::move(played_);
  }

 private:
  StepResult apply(Action action, int line) { return apply(step_at(std::move(action), line)); }

  [[nodiscard]] Step step_at(Action action, int line) const {
    return {std::move(action), {scenario_line(scenario_, line)}};
  }

  StepResult apply(const Step& step) {
    try {
      StepResult result = sink_.apply(step);
      abandoned_ = result.status == StepStatus::abandoned;
      return result;
    } catch (const UserError& error) {
      if (!error.where().file.empty()) throw;
      throw UserError(innermost(step.path), error.what());
    }
  }

  void report(const Finding& finding) { sink_.apply({Report{finding}, {finding.where}}); }

  bool load(KernelCompiler& compiler) {
    code_ = compile_scenario(scenario_, options_.compiler, resolver_, compiler, control_);
    if (!code_.compiled) return false;
    const CompiledKernels& compiled = *code_.compiled;
    played_.remarks.insert(played_.remarks.end(), compiled.remarks.begin(), compiled.remarks.end());
    played_.dialect = compiled.dialect;
    if (!compiled.errors.empty()) {
      report_compile_errors(compiled);
      return false;
    }
    report_with_host_code({}, compiled);
    resolver_.check_parameters();
    for (const BufferSpec& buffer : scenario_.buffers) resolver_.layout(buffer);
    LoadModule module{{compiled.ptx}, compiled.sources};
    module.sources.front().text = played_.sources.front().text;
    played_.sources.front().needs_mending = compiled.sources.front().needs_mending;
    played_.sources.insert(played_.sources.end(), compiled.sources.begin() + 1, compiled.sources.end());
    played_.as_written = compiled.as_written;
    module_ = apply(std::move(module), 0).module;
    return !abandoned_;
  }

  // A file of kernels may have host functions too, which nothing calls.
  void report_with_host_code(std::vector<Finding> findings, const CompiledKernels& compiled) {
    if (scenario_.is_guessed) judge_allocations(compiled.sources.front(), findings, played_.remarks);
    for (const Finding& finding : findings) report(finding);
  }

  void report_compile_errors(const CompiledKernels& compiled) {
    const std::vector<Finding>& errors = compiled.errors;
    abandoned_ = true;
    const std::vector<Finding> blamed = blame_unsupported(errors);
    report_with_host_code(scenario_.is_guessed ? blame_missing_parts(blamed, compiled.sources) : blamed,
                          compiled);
  }

  bool allocate() {
    for (const BufferSpec& buffer : scenario_.buffers) {
      addresses_.push_back(buffer.symbol.empty() ? allocate_buffer(buffer) : describe_symbol(buffer));
      resolver_.learn_address(buffer, addresses_.back());
      if (abandoned_) return false;
    }
    return true;
  }

  DeviceAddress allocate_buffer(const BufferSpec& buffer) {
    const Layout& layout = resolver_.layout(buffer);
    const BufferKind kind = resolver_.is_pitched(buffer) ? BufferKind::pitched : BufferKind::plain;
    const StepResult result =
        apply(Allocate{buffer.name, kind, layout, resolver_.type(buffer), true, 0, scenario_.is_guessed},
              buffer.line);
    if (result.status != StepStatus::done && !abandoned_) {
      throw UserError(scenario_line(scenario_, buffer.line),
                      fmt::format("{} takes {} bytes, which passes the memory limit; raise it with --memory",
                                  buffer.name, layout.slice_pitch_bytes() * layout.extent.z));
    }
    return result.address;
  }

  DeviceAddress describe_symbol(const BufferSpec& buffer) {
    const SourceLine where = scenario_line(scenario_, buffer.line);
    const BufferId id = sink_.engine().symbol(module_, buffer.symbol);
    if (id == no_buffer)
      throw UserError(where, fmt::format("`{}` is not a __constant__ or __device__ variable", buffer.symbol));
    const Buffer variable = sink_.engine().memory()[id];
    const Layout& layout = resolver_.layout(buffer);
    if (layout.span().size_bytes > variable.size_bytes) {
      throw UserError(where, fmt::format("{} takes {} bytes, but the variable `{}` has only {}", buffer.name,
                                         layout.span().size_bytes, buffer.symbol, variable.size_bytes));
    }
    apply(DescribeSymbol{variable.address, buffer.name, layout, resolver_.type(buffer)}, buffer.line);
    return variable.address;
  }

  // All that remains is worked out before any of it runs, so that a mistake in it shows at once.
  bool prepare() {
    std::vector<Step> launches;
    launches.reserve(2 * scenario_.launches.size());
    for (size_t index = 0; index < scenario_.launches.size(); ++index) {
      Step launch = launch_step(index);
      launches.push_back(description_step(index));
      launches.push_back(std::move(launch));
    }
    for (size_t index = 0; index < addresses_.size(); ++index)
      prepare_upload(scenario_.buffers[index], addresses_[index]);
    steps_.insert(steps_.end(), launches.begin(), launches.end());
    for (size_t index = 0; index < addresses_.size(); ++index)
      prepare_ending(scenario_.buffers[index], addresses_[index]);
    return !control_.should_stop();
  }

  // If the time runs out between steps, the sink reports that when it is finished.
  void send_steps() {
    for (const Step& step : steps_) {
      apply(step);
      if (abandoned_ || control_.should_stop()) return;
    }
  }

  Step description_step(size_t index) {
    const LaunchSpec& spec = scenario_.launches[index];
    const Answer& kernel = *code_.kernels[index];
    const std::vector<CppField> parameters = parameters_for(scenario_, index, kernel.parameters, resolver_);
    const std::shared_ptr<const KernelInfo> info = sink_.engine().kernel(module_, kernel.entry);
    std::string key = kernel.entry;
    for (const CppField& parameter : parameters)
      key += fmt::format(" {} {}", parameter.type->name, parameter.name);
    const auto [known, is_new] = descriptions_.try_emplace(key);
    if (is_new) known->second = describe_parameters(module_, *info, parameters, code_.compiled->sources);
    DescribeKernel described = known->second;
    auto place = described.views.begin();
    for (const Formula& view : spec.views)
      place = described.views.insert(place, {with_pointer_named(view.text, *info, described),
                                             scenario_line(scenario_, view.line)}) +
              1;
    return step_at(std::move(described), spec.line);
  }

  BindTexture texture_binder(const KernelInfo& kernel) {
    const auto has = [&](SiteKind kind) { return std::ranges::count(kernel.sites, kind, &Site::kind) > 0; };
    // A kernel that cannot run has no sites, and will say why.
    if (!has(SiteKind::texel) && !has(SiteKind::surface) && kernel.unsupported.empty()) return nullptr;
    return [this, is_surface = !has(SiteKind::texel)](const BufferSpec& buffer) {
      const auto [entry, is_new] = textures_.try_emplace(buffer.name);
      if (!is_new) return entry->second;
      Texture texture = texture_of(
          scenario_, buffer, addresses_[static_cast<size_t>(&buffer - scenario_.buffers.data())], resolver_);
      texture.is_surface = is_surface;
      return entry->second =
                 apply(texture_allocation("of " + buffer.name, std::move(texture)), buffer.line).address;
    };
  }

  Step launch_step(size_t index) {
    const LaunchSpec& spec = scenario_.launches[index];
    const Answer& kernel = *code_.kernels[index];
    const std::shared_ptr<const KernelInfo> info = sink_.engine().kernel(module_, kernel.entry);
    const std::vector<Bytes> arguments =
        convert_arguments(scenario_, index, parameters_for(scenario_, index, kernel.parameters, resolver_),
                          resolver_, info ? texture_binder(*info) : nullptr, played_.remarks);
    if (!info || info->parameters.size() != arguments.size())
      throw UserError(
          scenario_line(scenario_, spec.line),
          fmt::format("the compiled {} does not take the parameters that its source declares", spec.kernel));
    Launch launch{module_, kernel.entry, resolver_.shape(index)};
    if (spec.shared_opt_in) launch.shared_limit_bytes = device_limits::shared_opt_in_bytes;
    for (size_t parameter = 0; parameter < arguments.size(); ++parameter) {
      const KernelParameter& place = info->parameters[parameter];
      launch.arguments.resize(static_cast<size_t>(place.offset_bytes));
      launch.arguments.insert(launch.arguments.end(), arguments[parameter].begin(),
                              arguments[parameter].end());
      launch.arguments.resize(static_cast<size_t>(place.offset_bytes + place.size_bytes));
    }
    size_shared_arguments(*info, launch);
    const bool is_deep = launch.shape.block.z * launch.shape.grid.z > 1;
    launch.dimensions =
        std::max<int64_t>(std::ssize(spec.block), is_deep ? 3 : (launch.shape.grid.y > 1 ? 2 : 1));
    return step_at(std::move(launch), spec.line);
  }

  SharedBytes elements(const BufferSpec& buffer, std::string_view role, const std::optional<Formula>& formula,
                       const std::string& file, const SharedBytes& wanted) {
    const ElementType& type = resolver_.type(buffer);
    const Index3 extent = resolver_.layout(buffer).extent;
    if (formula) {
      return data_.computed(fmt::format("{}.{}", buffer.name, role),
                            resolver_.compile(*formula, {.per_element = true}), type, extent, wanted,
                            control_);
    }
    SharedBytes bytes;
    if (!file.empty())
      resolver_.with_data_file(
          buffer, file, [&](const std::string& path) { bytes = data_.file_elements(path, type, extent); });
    return bytes;
  }

  void prepare_upload(const BufferSpec& buffer, DeviceAddress address) {
    const Layout& layout = resolver_.layout(buffer);
    Copy copy = upload_of(layout, address, buffer.upload_flat || !resolver_.is_pitched(buffer));
    copy.uploaded = elements(buffer, "fill", buffer.fill, buffer.fill_file, nullptr);
    if (copy.uploaded) steps_.push_back(step_at(std::move(copy), buffer.line));
  }

  double tolerance_of(const BufferSpec& buffer) {
    if (!buffer.tolerance) return is_floating(resolver_.type(buffer).kind) ? default_tolerance : 0;
    const Expression expression = resolver_.compile(*buffer.tolerance, {});
    const double tolerance = expression.value().as_double();
    if (tolerance < 0 || std::isnan(tolerance))
      expression.fail("cannot be a tolerance, which is zero or more");
    return tolerance;
  }

  void prepare_ending(const BufferSpec& buffer, DeviceAddress address) {
    const Layout& layout = resolver_.layout(buffer);
    if (buffer.download_flat) {
      Copy copy = upload_of(layout, address, true);
      std::swap(copy.from, copy.to);
      steps_.push_back(step_at(std::move(copy), buffer.line));
    }
    Verify verify{.address = address,
                  .is_output = buffer.output && buffer.output->text != "false",
                  .tolerance = tolerance_of(buffer),
                  .read_flat = buffer.download_flat};
    if (buffer.output && !is_one_of(buffer.output->text, "true false")) {
      verify.wanted =
          data_.computed(buffer.name + ".output", resolver_.compile(*buffer.output, {.per_element = true}),
                         {"bool", ScalarKind::unsigned_integer, 1, 1}, layout.extent, nullptr, control_);
    }
    verify.expected = elements(buffer, "value", buffer.value, buffer.value_file, verify.wanted);
    if (verify.is_output || has_expected_values(buffer))
      steps_.push_back(step_at(std::move(verify), buffer.line));
  }

  const Scenario& scenario_;
  const ScenarioOptions& options_;
  StepSink& sink_;
  DataCache& data_;
  RunControl& control_;
  Resolver& resolver_;
  PlayedScenario played_;
  ScenarioCode code_;
  ModuleId module_ = 0;
  std::vector<DeviceAddress> addresses_;  // By buffer.
  std::map<std::string, DeviceAddress> textures_;
  std::vector<Step> steps_;
  std::map<std::string, DescribeKernel> descriptions_;
  bool abandoned_ = false;
};

}  // namespace

struct ScenarioPlayer::Caches {
  KernelCompiler compiler;
  DataCache data;
  Scenario scenario;  // The last one played.
  std::optional<Resolver> resolver;
};

ScenarioPlayer::ScenarioPlayer() : caches_(std::make_unique<Caches>()) {}
ScenarioPlayer::~ScenarioPlayer() = default;

PlayedScenario ScenarioPlayer::play(const Scenario& scenario, const ScenarioOptions& options, StepSink& sink,
                                    RunControl& control) {
  if (scenario.launches.empty() && scenario.buffers.empty())
    throw UserError(scenario_line(scenario, 0),
                    "there is nothing to run: a scenario needs a [[launch]] or a [program]");
  if (!scenario.launches.empty() && scenario.source.empty() && trimmed(scenario.code).empty()) {
    throw UserError(scenario_line(scenario, scenario.launches.front().line),
                    "there is no code to launch: put source = \"kernel.cu\" or code = '''...''' at the top");
  }
  caches_->data.start_run();
  caches_->resolver.reset();
  caches_->scenario = scenario;
  Resolver& resolver = caches_->resolver.emplace(caches_->scenario, options,
                                                 sink.engine().pitch_alignment_bytes(), caches_->data);
  return ScenarioRun(caches_->scenario, options, sink, resolver, caches_->data, control)
      .run(caches_->compiler);
}

int64_t ScenarioPlayer::evaluate(const Formula& formula, size_t launch) const {
  if (!caches_->resolver) throw std::logic_error("no scenario has been played");
  return caches_->resolver->whole_number(formula, launch, "the bound", 0, INT64_MAX);
}

}  // namespace stridescope
