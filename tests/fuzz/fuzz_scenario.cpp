// Any text is a scenario or a UserError. A scenario's sizes can be worked out or refused, and an edit of it
// can be written and read back.
#include <cstdlib>

#include "gpu/input/files.h"
#include "gpu/input/scenario/read_scenario.h"
#include "gpu/input/scenario/resolver.h"

namespace stridescope {
namespace {

void check_edit(Scenario scenario) {
  scenario.title += "'\"\n";
  if (!scenario.launches.empty()) scenario.launches.front().block = {{"3"}};
  if (!scenario.params.empty()) scenario.params.pop_back();
  const Scenario again = parse_scenario_alone(scenario_text(scenario), scenario.path);
  if (again.title != scenario.title || again.code != scenario.code ||
      again.params.size() != scenario.params.size())
    std::abort();
}

void resolve_sizes(const Scenario& scenario) {
  for (const BufferSpec& buffer : scenario.buffers) {
    // The fuzzer must not pick files to read.
    if (!(buffer.fill_file + buffer.value_file).empty()) return;
  }
  DataCache data;
  Resolver resolver(scenario, {}, 512, data);
  resolver.defines();
  resolver.check_parameters();
  for (const BufferSpec& buffer : scenario.buffers) {
    if (resolver.layout(buffer).padding_bytes() < 0) std::abort();
  }
  for (size_t launch = 0; launch < scenario.launches.size(); ++launch) resolver.shape(launch);
}

}  // namespace
}  // namespace stridescope

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace stridescope;
  std::optional<Scenario> scenario;
  try {
    scenario = parse_scenario_alone(decode_text({data, size}, "fuzz.toml"), "fuzz.toml");
    resolve_sizes(*scenario);
  } catch (const UserError&) {
    if (!scenario) return 0;
  }
  check_edit(*scenario);
  return 0;
}
