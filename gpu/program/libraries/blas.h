// What cuBLAS's calls share: handles, statuses, factors, and the shapes of matrices and vectors.
#pragma once

#include "gpu/program/libraries/library_launch.h"

namespace stridescope::program {

inline constexpr NumberType half_type{"f16", "__half", 2};
inline constexpr NumberType integer_type{"i32", "int", 4};

int blas_status(cudaError_t error);

template <auto Answer, auto... Given>
CallEntry blas_entry(std::string_view name) {
  return library_entry<blas_status, Answer, Given...>(name);
}

struct NamedSize {
  std::string_view name;
  int value = 0;
};

// Column-major, as it lies in memory.
struct BlasMatrix {
  std::string_view name;
  NamedSize rows;
  NamedSize columns;
  NamedSize lead;

  // "[m][k] strides 1, lda"
  [[nodiscard]] std::string view() const;
};

// These refuse the call.
BlasHandle& require_blas(Device& device, Handle handle);
void check_sizes(Device& device, std::initializer_list<NamedSize> sizes);
void check_lead(Device& device, const BlasMatrix& matrix);
// `operation` is a cublasOperation_t, and the sizes are those after it.
BlasMatrix operand_matrix(Device& device, BlasMatrix matrix, int operation);

void add_factor(Device& device, LibraryLaunch& launch, const BlasHandle& blas, std::string_view name,
                uint64_t address, const NumberType& type);
// The pointer and its increment. A negative one walks the same elements from the other end.
void add_vector(LibraryLaunch& launch, const std::string& name, uint64_t address, const NumberType& type,
                NamedSize count, int increment);

}  // namespace stridescope::program
