#include "gpu/program/libraries/blas.h"

#include <fmt/core.h>

#include <bit>

#include "gpu/program/cudart/transfer.h"

namespace stridescope::program {
namespace {

void create_blas(Device& device, HostAddress result) {
  device.libraries.blas_handles[new_handle(device, result, "the handle")];
}

void destroy_blas(Device& device, Handle handle) {
  require_blas(device, handle);
  // Its manual says so.
  imply_wait(device, no_stream);
  device.libraries.blas_handles.erase(handle);
}

void set_blas_stream(Device& device, Handle handle, Handle stream) {
  find_stream(device, stream);
  require_blas(device, handle).stream = stream;
}

void get_blas_stream(Device& device, Handle handle, HostAddress result) {
  device.context.give(result, require_blas(device, handle).stream, "the stream");
}

void set_pointer_mode(Device& device, Handle handle, int mode) {
  require_blas(device, handle).scalars_are_on_device = mode != 0;
}

void get_pointer_mode(Device& device, Handle handle, HostAddress result) {
  device.context.give(result, require_blas(device, handle).scalars_are_on_device ? 1 : 0, "the mode");
}

void hint_to_blas(Device& device, Handle handle) { require_blas(device, handle); }

// The way is taken from the pointers, as cuBLAS does.
void move_columns(Device& device, std::optional<Handle> stream, const StatedSide& to, const StatedSide& from,
                  const StatedExtent& extent) {
  const auto move_bytes = [=](Device& running) { transfer(running, to, from, extent, cudaMemcpyDefault); };
  if (stream) {
    submit(device, *stream, transfer_node(NodeKind::copy, move_bytes));
    return;
  }
  device.context.synchronize();
  device.submission = {require_stream(device, 0), false};
  move_bytes(device);
}

void move_matrix(Device& device, bool is_asynchronous, int rows, int columns, int element_bytes,
                 uint64_t from, int from_lead, uint64_t to, int to_lead, Handle stream) {
  check_sizes(device, {{"rows", rows}, {"cols", columns}, {"elemSize", element_bytes}});
  check_lead(device, {"A", {"rows", rows}, {"cols", columns}, {"lda", from_lead}});
  check_lead(device, {"B", {"rows", rows}, {"cols", columns}, {"ldb", to_lead}});
  const auto bytes = [&](int count) { return static_cast<uint64_t>(int64_t{count} * element_bytes); };
  const auto count = static_cast<uint64_t>(columns);
  move_columns(device, is_asynchronous ? std::optional(stream) : std::nullopt, {to, bytes(to_lead), count},
               {from, bytes(from_lead), count}, {CopyForm::rows, bytes(rows), count});
}

void move_vector(Device& device, bool is_asynchronous, int count, int element_bytes, uint64_t from,
                 int from_step, uint64_t to, int to_step, Handle stream) {
  check_sizes(device, {{"n", count}, {"elemSize", element_bytes}});
  if (from_step <= 0 || to_step <= 0)
    device.context.refuse_argument(cudaErrorInvalidValue, "is given an increment that is not positive");
  if (from_step != 1 || to_step != 1) {
    move_matrix(device, is_asynchronous, 1, count, element_bytes, from, from_step, to, to_step, stream);
    return;
  }
  const auto size_bytes = static_cast<uint64_t>(int64_t{count} * element_bytes);
  move_columns(device, is_asynchronous ? std::optional(stream) : std::nullopt, {to, size_bytes, 1},
               {from, size_bytes, 1}, {CopyForm::flat, size_bytes});
}

double factor_on_host(CallContext& context, HostAddress address, std::string_view name,
                      const NumberType& type) {
  if (type == double_type) return context.take<double>(address, name);
  if (type == single_type) return static_cast<double>(context.take<float>(address, name));
  if (type == integer_type) return context.take<int>(address, name);
  return read_channel({"", ScalarKind::floating, 2}, context.take<std::array<std::byte, 2>>(address, name),
                      0);
}

}  // namespace

int blas_status(cudaError_t error) {
  constexpr int not_initialized = 1;
  constexpr int invalid_value = 7;
  constexpr int execution_failed = 13;
  if (error == cudaErrorInvalidResourceHandle) return not_initialized;
  return error == cudaErrorInvalidValue ? invalid_value : execution_failed;
}

std::string BlasMatrix::view() const {
  return fmt::format("[{}][{}] strides 1, {}", rows.name, columns.name, lead.name);
}

BlasHandle& require_blas(Device& device, Handle handle) {
  const auto found = device.libraries.blas_handles.find(handle);
  if (found == device.libraries.blas_handles.end()) refuse_handle(device, handle, "a handle", "cublasCreate");
  return found->second;
}

void check_sizes(Device& device, std::initializer_list<NamedSize> sizes) {
  for (const auto& [name, value] : sizes) {
    if (value < 0)
      device.context.refuse_argument(cudaErrorInvalidValue, fmt::format("is given {} for {}", value, name));
  }
}

void check_lead(Device& device, const BlasMatrix& matrix) {
  const auto& [name, rows, columns, lead] = matrix;
  if (lead.value >= std::max(rows.value, 1)) return;
  Finding finding{
      .code = Code::invalid_argument,
      .cause = Cause::wrong_leading_dimension,
      .message = fmt::format("{} is given `{}` ({}), but each column of `{}` holds `{}` ({}) elements",
                             device.context.call_name(), lead.name, lead.value, name, rows.name, rows.value),
      .explanation =
          "a leading dimension is the step from one column to the next, so cuBLAS refuses the "
          "call and does nothing",
      .hint = fmt::format("give the step between the columns of `{}`, which is `{}` if they are packed", name,
                          rows.name)};
  if (lead.value == columns.value) {
    finding.cause = Cause::axes_swapped;
    finding.explanation = fmt::format(
        "`{}` is the length of a row, as in a row-major matrix, but cuBLAS takes "
        "matrices column by column; it refuses the call and does nothing",
        lead.name);
    finding.hint =
        "if the data is row-major, cuBLAS sees each matrix transposed: exchange the counts of rows and "
        "columns, and in a product the two matrices too. If not, " +
        finding.hint;
  }
  device.context.refuse(cudaErrorInvalidValue, std::move(finding));
}

BlasMatrix operand_matrix(Device& device, BlasMatrix matrix, int operation) {
  constexpr int conjugate_transpose = 2;
  if (operation < 0 || operation > conjugate_transpose) {
    device.context.refuse_argument(
        cudaErrorInvalidValue, fmt::format("is given {} as the operation on `{}`", operation, matrix.name),
        "say CUBLAS_OP_N or CUBLAS_OP_T");
  }
  if (operation != 0) std::swap(matrix.rows, matrix.columns);
  check_lead(device, matrix);
  return matrix;
}

void add_factor(Device& device, LibraryLaunch& launch, const BlasHandle& blas, std::string_view name,
                uint64_t address, const NumberType& type) {
  const bool is_on_host = !blas.scalars_are_on_device || address == 0;
  launch.word(is_on_host ? std::bit_cast<uint64_t>(factor_on_host(device.context, address, name, type)) : 0);
  launch.array(std::string(name), is_on_host ? 0 : address, type, "");
}

void add_vector(LibraryLaunch& launch, const std::string& name, uint64_t address, const NumberType& type,
                NamedSize count, int increment) {
  if (increment < 0 && count.value > 0)
    address += static_cast<uint64_t>((1 - int64_t{count.value}) * increment * type.size_bytes);
  launch.array(name, address, type,
               count.value > 0 ? fmt::format("[{}] strides inc{}", count.name, name) : "");
  launch.integer("inc" + name, increment);
}

std::vector<CallEntry> blas_handle_calls() {
  return {
      blas_entry<create_blas>("cublasCreate"), blas_entry<destroy_blas>("cublasDestroy"),
      // Programs often make one of these beside the other, and never use it.
      blas_entry<create_blas>("cublasLtCreate"), blas_entry<destroy_blas>("cublasLtDestroy"),
      blas_entry<set_blas_stream>("cublasSetStream"), blas_entry<get_blas_stream>("cublasGetStream"),
      blas_entry<set_pointer_mode>("cublasSetPointerMode"),
      blas_entry<get_pointer_mode>("cublasGetPointerMode"), blas_entry<hint_to_blas>("cublasSetMathMode"),
      blas_entry<hint_to_blas>("cublasSetAtomicsMode"), blas_entry<hint_to_blas>("cublasSetWorkspace"),
      blas_entry<move_vector, false>("cublasSetVector"), blas_entry<move_vector, false>("cublasGetVector"),
      blas_entry<move_vector, true>("cublasSetVectorAsync"),
      blas_entry<move_vector, true>("cublasGetVectorAsync"),
      blas_entry<move_matrix, false>("cublasSetMatrix"), blas_entry<move_matrix, false>("cublasGetMatrix"),
      blas_entry<move_matrix, true>("cublasSetMatrixAsync"),
      blas_entry<move_matrix, true>("cublasGetMatrixAsync")};
}

}  // namespace stridescope::program
