// A library's call is a launch of one of our kernels, on views that are declared in the manual's own names.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/program/cudart/calls.h"

namespace stridescope::program {

struct NumberType {
  std::string_view suffix;  // Of the kernels' names.
  std::string_view name;
  int64_t size_bytes = 0;

  friend bool operator==(const NumberType&, const NumberType&) = default;
};

inline constexpr NumberType single_type{"f32", "float", 4};
inline constexpr NumberType double_type{"f64", "double", 8};

// Takes the kernel's arguments in their order.
class LibraryLaunch {
 public:
  LibraryLaunch(Device& device, std::string_view kernel, std::string_view suffix);

  LibraryLaunch& word(uint64_t bits);
  LibraryLaunch& integer(std::string name, int64_t value);
  // `view` follows the name: "[m][n] strides 1, lda".
  LibraryLaunch& array(const std::string& name, uint64_t address, const NumberType& type,
                       const std::string& view);
  // With a thread for each of so many elements, if there are any.
  void submit_to(Handle stream, Index3 elements);

 private:
  Device& device_;
  std::string kernel_;
  std::vector<uint64_t> words_;
  std::vector<ParameterPart> parts_;  // One for each word; those with no name are left out.
  std::vector<std::string> views_;
};

ModuleId library_module(Device& device);

// The library's status for what the runtime would call this error.
using StatusOf = int (*)(cudaError_t);

// `Answer` takes the call's arguments as its parameters, after those that the table gives it.
template <StatusOf Status, auto Answer, auto... Given>
CallEntry library_entry(std::string_view name) {
  return {name,
          [](Device& device, const protocol::Arguments& words) {
            try {
              device.context.fail_on_sticky_error();
              const auto given = device.context.take<protocol::LibraryArguments>(words[0], "the arguments");
              std::array<uint64_t, sizeof...(Given) + std::tuple_size_v<protocol::LibraryArguments>> all{
                  static_cast<uint64_t>(Given)...};
              std::ranges::copy(given, all.begin() + sizeof...(Given));
              call_with_words(Answer, device, all);
            } catch (const CallFailed& failure) {
              throw CallFailed(Status(static_cast<cudaError_t>(failure.error())));
            }
          },
          false};
}

enum class Precision : uint8_t { single, twice };

constexpr NumberType type_of(Precision precision) {
  return precision == Precision::single ? single_type : double_type;
}

}  // namespace stridescope::program
