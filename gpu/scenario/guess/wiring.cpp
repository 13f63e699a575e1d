#include "gpu/scenario/guess/wiring.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/model/element_type.h"
#include "gpu/source/mend/mend.h"
#include "gpu/source/opencl_text.h"
#include "gpu/source/text_edits.h"

namespace stridescope {
namespace {

bool takes_a_buffer(const ParameterClue& clue) {
  return clue.role == ParameterRole::pointer || clue.role == ParameterRole::pitched_pointer;
}

bool says_the_same(const ArgumentSpec& a, const ArgumentSpec& b) {
  return a.is_list == b.is_list && a.value.text == b.value.text &&
         std::ranges::equal(a.fields, b.fields, says_the_same);
}

// "d_in" is named for "in".
bool is_named_for(const std::string& parameter, const BufferSpec& buffer) {
  return parameter == buffer.name ||
         std::ranges::count(words_of_name(parameter), lower_case(buffer.name)) > 0;
}

// Wires the parameters of a kernel, or the fields of one of them.
class Wirer {
 public:
  Wirer(const Scenario& scenario, const LaunchSpec& launch, const std::vector<ParameterClue>& clues,
        const std::map<std::string, ArgumentSpec>& own, const std::string& owner = "")
      : scenario_(scenario), launch_(launch), clues_(clues), own_(own), buffers_(clues.size()) {
    choose_buffers(owner);
  }

  [[nodiscard]] const BufferSpec& main_buffer() const {
    if (const auto* covered = buffer_named(launch_.cover);
        std::ranges::count(buffers_, covered) > 0 && covered != nullptr)
      return *covered;
    const std::optional<size_t> written = written_parameter();
    return written ? *buffers_[*written] : scenario_.buffers.front();
  }

  [[nodiscard]] std::vector<ArgumentSpec> arguments() const {
    std::vector<ArgumentSpec> all;
    for (size_t n = 0; n < clues_.size(); ++n) {
      const ParameterClue& clue = clues_[n];
      if (const auto own = own_.find(clue.name); own != own_.end()) {
        all.push_back(own->second);
      } else if (clue.role == ParameterRole::record) {
        all.push_back(
            {.fields = Wirer(scenario_, launch_, clue.fields, {}, clue.name).arguments(), .is_list = true});
      } else {
        all.push_back({{takes_a_buffer(clue) ? buffers_[n]->name : number_for(n)}});
      }
    }
    return all;
  }

 private:
  [[nodiscard]] const BufferSpec* buffer_named(std::string_view name) const {
    const auto found = std::ranges::find(scenario_.buffers, trimmed(name), &BufferSpec::name);
    return found != scenario_.buffers.end() ? &*found : nullptr;
  }

  [[nodiscard]] std::optional<size_t> written_parameter() const {
    std::optional<size_t> found;
    for (size_t n = 0; n < clues_.size(); ++n) {
      if (takes_a_buffer(clues_[n]) && (!found || clues_[n].only_written || !clues_[*found].only_written))
        found = n;
    }
    return found;
  }

  void choose_buffers(const std::string& owner) {
    for (size_t n = 0; n < clues_.size(); ++n) {
      if (!takes_a_buffer(clues_[n])) continue;
      const auto own = own_.find(clues_[n].name);
      const std::string& name = owner.empty() ? clues_[n].name : owner;
      buffers_[n] = buffer_named(own != own_.end() ? own->second.value.text : name);
      const auto alike =
          std::ranges::find_if(scenario_.buffers, [&](const auto& each) { return is_named_for(name, each); });
      if (buffers_[n] == nullptr && alike != scenario_.buffers.end()) buffers_[n] = &*alike;
    }
    // To cover a buffer is to have the kernel work on it.
    const BufferSpec* covered = buffer_named(launch_.cover);
    const std::optional<size_t> written = written_parameter();
    if (owner.empty() && covered != nullptr && std::ranges::count(buffers_, covered) == 0 && written &&
        !own_.contains(clues_[*written].name))
      buffers_[*written] = covered;
    for (size_t n = 0; n < clues_.size(); ++n) {
      if (!takes_a_buffer(clues_[n]) || buffers_[n] != nullptr) continue;
      buffers_[n] = &*std::ranges::max_element(scenario_.buffers, {}, [&](const BufferSpec& buffer) {
        return std::pair(std::ranges::count(buffers_, &buffer) == 0,
                         buffer.output.has_value() == (n == written));
      });
    }
  }

  // That of the pointer that it is named after; for a pitch, or else of the one before it.
  [[nodiscard]] const BufferSpec& buffer_meant_by(size_t index, bool is_pitch) const {
    const BufferSpec* before = nullptr;
    for (size_t n = 0; n < clues_.size(); ++n) {
      if (buffers_[n] == nullptr) continue;
      if (is_named_after(clues_[index], clues_[n]) || is_named_for(clues_[index].name, *buffers_[n]))
        return *buffers_[n];
      if (n < index) before = buffers_[n];
    }
    return is_pitch && before != nullptr ? *before : main_buffer();
  }

  [[nodiscard]] std::string number_for(size_t index) const {
    const ParameterClue& clue = clues_[index];
    if (std::ranges::count(scenario_.params, clue.name, &NamedFormula::name) > 0) return clue.name;
    const bool is_pitch = clue.role == ParameterRole::pitch || clue.role == ParameterRole::slice_pitch;
    const BufferSpec& buffer = buffer_meant_by(index, is_pitch);
    if (is_pitch) return pitch_formula(clue, buffer.name, buffer.type.text);
    // A kernel that knows of no slices takes a volume for one tall image, and one with no rows for an array.
    const bool is_tall = buffer.extent.size() > 2 &&
                         std::ranges::count(clues_, ParameterRole::depth, &ParameterClue::role) == 0;
    std::string rows =
        fmt::format(fmt::runtime(is_tall ? "{0}.height * {0}.depth" : "{0}.height"), buffer.name);
    switch (clue.role) {
      case ParameterRole::width: return buffer.name + ".width";
      case ParameterRole::height: return rows;
      case ParameterRole::depth: return buffer.name + ".depth";
      case ParameterRole::count:
        return buffer.name + ".width" + (buffer.extent.size() > 1 ? " * " + rows : "");
      default: return "1";
    }
  }

  const Scenario& scenario_;
  const LaunchSpec& launch_;
  const std::vector<ParameterClue>& clues_;
  const std::map<std::string, ArgumentSpec>& own_;
  std::vector<const BufferSpec*> buffers_;  // By parameter.
};

}  // namespace

std::vector<KernelSignature> kernel_signatures(const std::string& code) {
  std::vector<Mend> mends;
  const std::string plain = as_plain_code(as_cuda_text(code), mends);
  const std::vector<Token> tokens = tokenize(plain);
  const std::vector<Token> file = tokenize_with_directives(plain);
  return transformed(find_kernels(tokens), [&](const KernelDeclaration& kernel) {
    const auto& types = kernel.template_parameters;
    return KernelSignature{kernel.name, read_clues(kernel, file),
                           types.size() == 1 && is_one_of(text_at(types[0], 0), "class typename")};
  });
}

std::string_view kernel_name_in(std::string_view instance) {
  return trimmed(instance.substr(0, instance.find('<')));
}

std::optional<KernelSignature> signature_of(const std::string& code, std::string_view instance) {
  const std::vector<KernelSignature> all = kernel_signatures(code);
  const std::string_view name = kernel_name_in(instance);
  if (std::ranges::count(all, name, &KernelSignature::name) != 1) return std::nullopt;
  return *std::ranges::find(all, name, &KernelSignature::name);
}

OwnWiring own_wiring(const Scenario& scenario, const LaunchSpec& launch, const KernelSignature& kernel) {
  const std::vector<ParameterClue>& clues = kernel.clues.parameters;
  OwnWiring own;
  LaunchSpec wired = launch;
  // Sizes follow the buffers that are passed, so those are settled first.
  for (const bool buffers : {true, false}) {
    wire(scenario, wired, kernel, own);
    for (size_t n = 0; n < std::min(clues.size(), launch.args.size()); ++n) {
      if (takes_a_buffer(clues[n]) == buffers && !says_the_same(launch.args[n], wired.args[n]))
        own.arguments[clues[n].name] = launch.args[n];
    }
  }
  own.names_instance = wired.kernel != launch.kernel;
  return own;
}

void wire(const Scenario& scenario, LaunchSpec& launch, const KernelSignature& kernel, const OwnWiring& own) {
  const Wirer wirer(scenario, launch, kernel.clues.parameters, own.arguments);
  launch.args = wirer.arguments();
  const std::string& type = wirer.main_buffer().type.text;
  if (kernel.takes_a_type && !own.names_instance && find_element_type(type))
    launch.kernel = fmt::format("{}<{}>", kernel.name, type);
}

}  // namespace stridescope
