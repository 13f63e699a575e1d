// cuBLAS's gemm, in all its forms.
#include <fmt/core.h>

#include "gpu/program/libraries/blas.h"

namespace stridescope::program {
namespace {

constexpr NumberType brain_type{"bf16", "__nv_bfloat16", 2};
constexpr NumberType byte_type{"i8", "int8_t", 1};

struct ProductTypes {
  std::string_view suffix;
  NumberType in;
  NumberType out;
  NumberType factors;
};

constexpr auto product_types =
    std::to_array<ProductTypes>({{"f32", single_type, single_type, single_type},
                                 {"f64", double_type, double_type, double_type},
                                 {"f16", half_type, half_type, half_type},
                                 {"f16_by_f32", half_type, half_type, single_type},
                                 {"f16_to_f32", half_type, single_type, single_type},
                                 {"bf16", brain_type, brain_type, single_type},
                                 {"bf16_to_f32", brain_type, single_type, single_type},
                                 {"i8_to_i32", byte_type, integer_type, integer_type}});

// Places in that list.
enum class Plain : uint8_t { single, twice, half };

struct Operand {
  uint64_t address = 0;
  int lead = 0;
  int64_t stride = 0;
};

struct Product {
  Handle handle = 0;
  int a_operation = 0;
  int b_operation = 0;
  int m = 0;
  int n = 0;
  int k = 0;
  uint64_t alpha = 0;
  Operand a;
  Operand b;
  uint64_t beta = 0;
  Operand c;
  int batches = 1;
};

void multiply(Device& device, const ProductTypes& types, const Product& call) {
  const BlasHandle& blas = require_blas(device, call.handle);
  const NamedSize m{"m", call.m};
  const NamedSize n{"n", call.n};
  const NamedSize k{"k", call.k};
  check_sizes(device, {m, n, k, {"batchCount", call.batches}});
  LibraryLaunch launch(device, "cublas_gemm", types.suffix);
  const auto add = [&](const BlasMatrix& given, int operation, const Operand& operand,
                       const NumberType& type) {
    const BlasMatrix matrix = operand_matrix(device, given, operation);
    const std::string stride = fmt::format("stride{}", matrix.name);
    const std::string view = call.batches == 1
                                 ? matrix.view()
                                 : fmt::format("[batchCount][{}][{}] strides {}, 1, {}", matrix.rows.name,
                                               matrix.columns.name, stride, matrix.lead.name);
    launch.array(std::string(matrix.name), operand.address, type, call.k > 0 ? view : "");
    launch.integer(std::string(matrix.lead.name), operand.lead).integer(stride, operand.stride);
  };
  launch.word(call.a_operation != 0 ? 1 : 0).word(call.b_operation != 0 ? 1 : 0);
  launch.integer("m", call.m).integer("n", call.n).integer("k", call.k);
  add_factor(device, launch, blas, "alpha", call.alpha, types.factors);
  add({"A", m, k, {"lda", call.a.lead}}, call.a_operation, call.a, types.in);
  add({"B", k, n, {"ldb", call.b.lead}}, call.b_operation, call.b, types.in);
  add_factor(device, launch, blas, "beta", call.beta, types.factors);
  add({"C", m, n, {"ldc", call.c.lead}}, 0, call.c, types.out);
  launch.integer(call.batches == 1 ? "" : "batchCount", call.batches)
      .submit_to(blas.stream, {call.m, call.n, call.batches});
}

// By cudaDataType or cublasComputeType_t, whose numbers do not overlap.
NumberType type_numbered(int number) {
  switch (number) {
    case 0:
    case 68:
    case 69:
    case 74:
    case 75:
    case 77: return single_type;
    case 1:
    case 70:
    case 71: return double_type;
    case 2:
    case 64:
    case 65: return half_type;
    case 3: return byte_type;
    case 10:
    case 72:
    case 73: return integer_type;
    case 14: return brain_type;
    default: return {};
  }
}

const ProductTypes& types_numbered(Device& device, int a, int b, int c, int compute) {
  for (const ProductTypes& types : product_types) {
    if (a == b && types.in == type_numbered(a) && types.out == type_numbered(c) &&
        types.factors == type_numbered(compute))
      return types;
  }
  device.context.give_up_on(
      fmt::format("{} is not supported with the data types {}, {} and {} and the compute type {}",
                  device.context.call_name(), a, b, c, compute));
}

void gemm_batched(Device& device, Plain types, Handle handle, int a_operation, int b_operation, int m, int n,
                  int k, uint64_t alpha, uint64_t a, int lda, int64_t a_stride, uint64_t b, int ldb,
                  int64_t b_stride, uint64_t beta, uint64_t c, int ldc, int64_t c_stride, int batches) {
  multiply(device, product_types.at(static_cast<size_t>(types)),
           {handle,
            a_operation,
            b_operation,
            m,
            n,
            k,
            alpha,
            {a, lda, a_stride},
            {b, ldb, b_stride},
            beta,
            {c, ldc, c_stride},
            batches});
}

void gemm(Device& device, Plain types, Handle handle, int a_operation, int b_operation, int m, int n, int k,
          uint64_t alpha, uint64_t a, int lda, uint64_t b, int ldb, uint64_t beta, uint64_t c, int ldc) {
  gemm_batched(device, types, handle, a_operation, b_operation, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c,
               ldc, 0, 1);
}

void gemm_batched_ex(Device& device, Handle handle, int a_operation, int b_operation, int m, int n, int k,
                     uint64_t alpha, uint64_t a, int a_type, int lda, int64_t a_stride, uint64_t b,
                     int b_type, int ldb, int64_t b_stride, uint64_t beta, uint64_t c, int c_type, int ldc,
                     int64_t c_stride, int batches, int compute) {
  multiply(device, types_numbered(device, a_type, b_type, c_type, compute),
           {handle,
            a_operation,
            b_operation,
            m,
            n,
            k,
            alpha,
            {a, lda, a_stride},
            {b, ldb, b_stride},
            beta,
            {c, ldc, c_stride},
            batches});
}

// cublasSgemmEx ends before the compute type.
void gemm_ex(Device& device, bool is_single, Handle handle, int a_operation, int b_operation, int m, int n,
             int k, uint64_t alpha, uint64_t a, int a_type, int lda, uint64_t b, int b_type, int ldb,
             uint64_t beta, uint64_t c, int c_type, int ldc, int compute) {
  gemm_batched_ex(device, handle, a_operation, b_operation, m, n, k, alpha, a, a_type, lda, 0, b, b_type, ldb,
                  0, beta, c, c_type, ldc, 0, 1, is_single ? 0 : compute);
}

}  // namespace

std::vector<CallEntry> blas_product_calls() {
  return {blas_entry<gemm, Plain::single>("cublasSgemm"),
          blas_entry<gemm, Plain::twice>("cublasDgemm"),
          blas_entry<gemm, Plain::half>("cublasHgemm"),
          blas_entry<gemm_batched, Plain::single>("cublasSgemmStridedBatched"),
          blas_entry<gemm_batched, Plain::twice>("cublasDgemmStridedBatched"),
          blas_entry<gemm_batched, Plain::half>("cublasHgemmStridedBatched"),
          blas_entry<gemm_ex, true>("cublasSgemmEx"),
          blas_entry<gemm_ex, false>("cublasGemmEx"),
          blas_entry<gemm_batched_ex>("cublasGemmStridedBatchedEx")};
}

}  // namespace stridescope::program
