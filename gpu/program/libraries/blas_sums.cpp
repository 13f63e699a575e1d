// cuBLAS's calls for vectors, and for sums of matrices.
#include <fmt/core.h>

#include "gpu/program/cudart/transfer.h"
#include "gpu/program/libraries/blas.h"

namespace stridescope::program {
namespace {

void gemv(Device& device, Precision precision, Handle handle, int operation, int m, int n, uint64_t alpha,
          uint64_t a, int lda, uint64_t x, int incx, uint64_t beta, uint64_t y, int incy) {
  const BlasHandle& blas = require_blas(device, handle);
  const NumberType type = type_of(precision);
  const NamedSize in = operation != 0 ? NamedSize{"m", m} : NamedSize{"n", n};
  const NamedSize out = operation != 0 ? NamedSize{"n", n} : NamedSize{"m", m};
  check_sizes(device, {in, out});
  const BlasMatrix matrix = operand_matrix(device, {"A", out, in, {"lda", lda}}, operation);
  if (incx == 0 || incy == 0)
    device.context.refuse_argument(cudaErrorInvalidValue, "is given an increment of 0");
  LibraryLaunch launch(device, "cublas_gemv", type.suffix);
  launch.word(operation != 0 ? 1 : 0).integer("m", m).integer("n", n);
  add_factor(device, launch, blas, "alpha", alpha, type);
  launch.array("A", a, type, matrix.view()).integer("lda", lda);
  add_vector(launch, "x", x, type, in, incx);
  add_factor(device, launch, blas, "beta", beta, type);
  add_vector(launch, "y", y, type, out, incy);
  launch.submit_to(blas.stream, {in.value > 0 ? out.value : 0, 1, 1});
}

void geam(Device& device, Precision precision, Handle handle, int a_operation, int b_operation, int m, int n,
          uint64_t alpha, uint64_t a, int lda, uint64_t beta, uint64_t b, int ldb, uint64_t c, int ldc) {
  const BlasHandle& blas = require_blas(device, handle);
  const NumberType type = type_of(precision);
  check_sizes(device, {{"m", m}, {"n", n}});
  LibraryLaunch launch(device, "cublas_geam", type.suffix);
  const auto add = [&](const std::string& name, int operation, uint64_t address, NamedSize lead) {
    const BlasMatrix matrix = operand_matrix(device, {name, {"m", m}, {"n", n}, lead}, operation);
    if (address == c && (operation != 0 || lead.value != ldc)) {
      device.context.refuse_argument(
          cudaErrorInvalidValue,
          fmt::format("is given the same memory for `{}` and `C`, laid out in two ways", name),
          "write the result into another buffer");
    }
    launch.array(name, address, type, matrix.view()).integer(std::string(lead.name), lead.value);
  };
  launch.word(a_operation != 0 ? 1 : 0).word(b_operation != 0 ? 1 : 0).integer("m", m).integer("n", n);
  add_factor(device, launch, blas, "alpha", alpha, type);
  add("A", a_operation, a, {"lda", lda});
  add_factor(device, launch, blas, "beta", beta, type);
  add("B", b_operation, b, {"ldb", ldb});
  add("C", 0, c, {"ldc", ldc});
  launch.submit_to(blas.stream, {m, n, 1});
}

void axpy(Device& device, Precision precision, Handle handle, int n, uint64_t alpha, uint64_t x, int incx,
          uint64_t y, int incy) {
  const BlasHandle& blas = require_blas(device, handle);
  const NumberType type = type_of(precision);
  LibraryLaunch launch(device, "cublas_axpy", type.suffix);
  add_factor(device, launch.integer("n", n), blas, "alpha", alpha, type);
  add_vector(launch, "x", x, type, {"n", n}, incx);
  add_vector(launch, "y", y, type, {"n", n}, incy);
  launch.submit_to(blas.stream, {n, 1, 1});
}

void scal(Device& device, Precision precision, Handle handle, int n, uint64_t alpha, uint64_t x, int incx) {
  const BlasHandle& blas = require_blas(device, handle);
  const NumberType type = type_of(precision);
  LibraryLaunch launch(device, "cublas_scal", type.suffix);
  add_factor(device, launch.integer("n", n), blas, "alpha", alpha, type);
  add_vector(launch, "x", x, type, {"n", n}, incx);
  launch.submit_to(blas.stream, {incx > 0 ? n : 0, 1, 1});
}

void copy_vector(Device& device, Precision precision, Handle handle, int n, uint64_t x, int incx, uint64_t y,
                 int incy) {
  const NumberType type = type_of(precision);
  LibraryLaunch launch(device, "cublas_copy", type.suffix);
  add_vector(launch.integer("n", n), "x", x, type, {"n", n}, incx);
  add_vector(launch, "y", y, type, {"n", n}, incy);
  launch.submit_to(require_blas(device, handle).stream, {n, 1, 1});
}

// A result for the host is fetched at once, so the call waits.
void reduce(Device& device, LibraryLaunch& launch, Handle handle, const NumberType& type, uint64_t result) {
  CallContext& context = device.context;
  const BlasHandle& blas = require_blas(device, handle);
  const Index3 one_warp{warp_lanes, 1, 1};
  if (blas.scalars_are_on_device) {
    launch.array("result", result, type, "").submit_to(blas.stream, one_warp);
    return;
  }
  context.check_host_pointer(result, "the result");
  const StreamId stream = require_stream(device, blas.stream);
  const BufferId kept =
      context.engine().symbol(library_module(device), fmt::format("cublas_result_{}", type.suffix));
  const DeviceAddress address = context.engine().memory()[kept].address;
  launch.array("result", address, type, "").submit_to(blas.stream, one_warp);
  context.fail_on_sticky_error();
  device.submission = {stream, false};
  copy_flat(device, result, address, static_cast<uint64_t>(type.size_bytes), cudaMemcpyDefault);
}

void dot(Device& device, Precision precision, Handle handle, int n, uint64_t x, int incx, uint64_t y,
         int incy, uint64_t result) {
  const NumberType type = type_of(precision);
  LibraryLaunch launch(device, "cublas_dot", type.suffix);
  add_vector(launch.integer("n", n), "x", x, type, {"n", n}, incx);
  add_vector(launch, "y", y, type, {"n", n}, incy);
  reduce(device, launch, handle, type, result);
}

void nrm2(Device& device, Precision precision, Handle handle, int n, uint64_t x, int incx, uint64_t result) {
  const NumberType type = type_of(precision);
  const NamedSize count{"n", incx > 0 ? n : 0};
  LibraryLaunch launch(device, "cublas_nrm2", type.suffix);
  add_vector(launch.integer("n", count.value), "x", x, type, count, incx);
  reduce(device, launch, handle, type, result);
}

}  // namespace

std::vector<CallEntry> blas_sum_calls() {
  using enum Precision;
  return {blas_entry<gemv, single>("cublasSgemv"),        blas_entry<gemv, twice>("cublasDgemv"),
          blas_entry<geam, single>("cublasSgeam"),        blas_entry<geam, twice>("cublasDgeam"),
          blas_entry<axpy, single>("cublasSaxpy"),        blas_entry<axpy, twice>("cublasDaxpy"),
          blas_entry<scal, single>("cublasSscal"),        blas_entry<scal, twice>("cublasDscal"),
          blas_entry<dot, single>("cublasSdot"),          blas_entry<dot, twice>("cublasDdot"),
          blas_entry<nrm2, single>("cublasSnrm2"),        blas_entry<nrm2, twice>("cublasDnrm2"),
          blas_entry<copy_vector, single>("cublasScopy"), blas_entry<copy_vector, twice>("cublasDcopy")};
}

}  // namespace stridescope::program
