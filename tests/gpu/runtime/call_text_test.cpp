#include "gpu/input/program/host/call_text.h"

#include <gtest/gtest.h>

namespace stridescope::program {
namespace {

TEST(CallText, TheFirstArgumentLosesItsCasts) {
  EXPECT_EQ(first_argument("CHECK(cudaMalloc((void **) &a[f(i, j)], n));", "cudaMalloc"), "&a[f(i,j)]");
  EXPECT_EQ(first_argument("cudaMallocPitch(reinterpret_cast<void**>(&(s->p)), &pitch", "cudaMalloc"),
            "&s->p");
  EXPECT_EQ(first_argument("cudaMalloc((void**)(p), n)", "cudaMalloc"), "p");
  EXPECT_EQ(first_argument("cudaMalloc(slot(2), n)", "cudaMalloc"), "slot(2)");
  EXPECT_EQ(first_argument("cudaMalloc((void**", "cudaMalloc"), "void**");
  EXPECT_EQ(first_argument("ALLOCATE(p, n);", "cudaMalloc"), "");
}

TEST(CallText, TheAssignedNameStandsBeforeTheCall) {
  EXPECT_EQ(assigned_name("  s->a[1] = (float*)make<float>(n);", "make<float>"), "s->a[1]");
  EXPECT_EQ(assigned_name("float *p=make(n);", "make"), "p");
  EXPECT_EQ(assigned_name("n = 4; use(make(n));", "make"), "");
  EXPECT_EQ(assigned_name("if (p == make(n))", "make"), "");
}

}  // namespace
}  // namespace stridescope::program
