// What can be checked of the CUDA engine without a GPU: NVIDIA's assembler takes the PTX that it writes.
#include "gpu/cuda/instrument.h"

#include "gpu/base/subprocess.h"
#include "gpu/cpu/program.h"
#include "gpu/ptx/link.h"
#include "gpu/ptx/parser.h"
#include "gpu/toolchain/toolkit.h"
#include "tests/gpu/engine/engine_fixture.h"

namespace stridescope::testing {
namespace {

TEST(Instrumenter, WritesPtxThatAssembles) {
  const std::string nvcc = require_toolkit().nvcc;
  const std::string ptxas = nvcc.substr(0, nvcc.rfind('/') + 1) + "ptxas";
  const ptx::Module module = ptx::link({ptx::parse(as_written_ptx())});
  std::unordered_map<std::string, DeviceAddress> addresses;
  for (const ptx::Variable& variable : module.variables) addresses[variable.name] = address_map::heap_start;
  for (const char* name :
       {"count_votes", "recurse", "greet", "locked_count", "struct_argument", "virtual_calls", "gather_16"}) {
    const ptx::Kernel kernel = ptx::lower({module, addresses, {}, cpu::can_run},
                                          *std::ranges::find(module.functions, name, &ptx::Function::name));
    for (const cuda::Helpers helpers : {cuda::Helpers::short_cuts, cuda::Helpers::all}) {
      const ProcessResult result =
          run_process({.arguments = {ptxas, "-O0", "-arch=sm_75", "-o", "/dev/null", "-"},
                       .standard_input = cuda::instrument(kernel, helpers, device_limits::architecture)},
                      RunControl{});
      EXPECT_TRUE(result.succeeded()) << name << ": " << result.standard_error << result.standard_output;
    }
  }
}

}  // namespace
}  // namespace stridescope::testing
