// cuRAND's host calls.
#include <fmt/core.h>

#include "gpu/program/libraries/library_launch.h"

namespace stridescope::program {
namespace {

int random_status(cudaError_t error) {
  constexpr int not_initialized = 101;
  constexpr int length_not_multiple = 105;
  constexpr int launch_failure = 201;
  if (error == cudaErrorInvalidResourceHandle) return not_initialized;
  return error == cudaErrorInvalidValue ? length_not_multiple : launch_failure;
}

template <auto Answer, auto... Given>
CallEntry random_entry(std::string_view name) {
  return library_entry<random_status, Answer, Given...>(name);
}

Generator& require_generator(Device& device, Handle handle) {
  const auto found = device.libraries.generators.find(handle);
  if (found == device.libraries.generators.end())
    refuse_handle(device, handle, "a generator", "curandCreateGenerator");
  return found->second;
}

void create_generator(Device& device, HostAddress result, int kind) {
  constexpr int first_quasirandom = 200;
  if (kind >= first_quasirandom)
    device.context.give_up_on("cuRAND's quasirandom generators are not supported");
  device.libraries.generators[new_handle(device, result, "the generator")];
}

void destroy_generator(Device& device, Handle handle) {
  require_generator(device, handle);
  device.libraries.generators.erase(handle);
}

void set_generator_stream(Device& device, Handle handle, Handle stream) {
  find_stream(device, stream);
  require_generator(device, handle).stream = stream;
}

void set_seed(Device& device, Handle handle, uint64_t seed) { require_generator(device, handle).seed = seed; }

void set_offset(Device& device, Handle handle, uint64_t offset) {
  require_generator(device, handle).offset = offset;
}

void generate(Device& device, std::string_view kernel, const NumberType& type, Handle handle, uint64_t output,
              int64_t count, std::initializer_list<uint64_t> more) {
  Generator& generator = require_generator(device, handle);
  device.context.remark(
      "cuRAND's numbers here have the same distribution as NVIDIA's, but are another sequence.");
  LibraryLaunch launch(device, kernel, type.suffix);
  launch.array("outputPtr", output, type, "[n]")
      .integer("n", count)
      .word(generator.seed)
      .word(generator.offset);
  for (const uint64_t bits : more) launch.word(bits);
  generator.offset += static_cast<uint64_t>(count);
  launch.submit_to(generator.stream, {count, 1, 1});
}

void generate_bits(Device& device, Handle handle, uint64_t output, int64_t count) {
  generate(device, "curand_uniform", {"u32", "unsigned int", 4}, handle, output, count, {});
}

void generate_uniform(Device& device, Precision precision, Handle handle, uint64_t output, int64_t count) {
  generate(device, "curand_uniform", type_of(precision), handle, output, count, {});
}

void generate_normal(Device& device, Precision precision, Handle handle, uint64_t output, int64_t count,
                     uint64_t mean, uint64_t deviation) {
  if (count % 2 != 0) {
    device.context.refuse_argument(cudaErrorInvalidValue,
                                   fmt::format("is asked for {} numbers, but makes them in pairs", count),
                                   "allocate and ask for an even count");
  }
  generate(device, "curand_normal", type_of(precision), handle, output, count, {mean, deviation});
}

}  // namespace

std::vector<CallEntry> random_calls() {
  using enum Precision;
  return {random_entry<create_generator>("curandCreateGenerator"),
          random_entry<destroy_generator>("curandDestroyGenerator"),
          random_entry<set_generator_stream>("curandSetStream"),
          random_entry<set_seed>("curandSetPseudoRandomGeneratorSeed"),
          random_entry<set_offset>("curandSetGeneratorOffset"),
          random_entry<generate_bits>("curandGenerate"),
          random_entry<generate_uniform, single>("curandGenerateUniform"),
          random_entry<generate_uniform, twice>("curandGenerateUniformDouble"),
          random_entry<generate_normal, single>("curandGenerateNormal"),
          random_entry<generate_normal, twice>("curandGenerateNormalDouble")};
}

}  // namespace stridescope::program
