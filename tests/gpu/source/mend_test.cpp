#include "gpu/source/mend/mend.h"

#include <gmock/gmock.h>

#include "gpu/base/files.h"
#include "gpu/source/mend/text_kind.h"
#include "gpu/toolchain/diagnostics.h"
#include "gpu/toolchain/ptx_compiler.h"

namespace stridescope {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

MendedSource mended(const std::string& text) { return mend_source({"a.cu", "/pasted/a.cu", text}, {}); }

std::string mended_lines(const std::string& text) {
  const std::string whole = mended(text).text;
  const std::string start = line_directive(1, "/pasted/a.cu");
  return whole.substr(whole.find(start) + start.size());
}

TEST(Mend, LeavesValidCodeAlone) {
  const std::string code =
      "#include <stdio.h>\n/*\n```\n\u201Cquoted\u201D &lt;\n```\n*/\n#define checkCudaErrors(x) x\n"
      "int main() { int amp, lt; int* p = &amp; lt = amp&lt; checkCudaErrors(0);\n"
      "  printf(\"it\u2019s \u2013 &gt; cudaThreadSynchronize\"); char c = '\"'; }\n";
  EXPECT_EQ(mended_lines(code), code);
  EXPECT_THAT(mended(code).remarks, ::testing::IsEmpty());
}

TEST(Mend, UndoesTypography) {
  EXPECT_EQ(mended_lines("#include \u201Ca.h\u201D\nf(\u201Cx // y\u201D, \u2018c\u2019);"),
            "#include \"a.h\"\nf(\"x // y\", 'c');");
  EXPECT_EQ(mended_lines("int\u00A0a\u200B = 1 \u2013 2; for (;; a\u2013) {}"),
            "int a = 1 - 2; for (;; a--) {}");
  EXPECT_EQ(mended_lines("void f() { k&lt;&lt;&lt;1, 1&gt;&gt;&gt;(&amp;a, &quot;&amp;lt;&quot;); }"),
            "void f() { k<<<1, 1>>>(&a, \"&lt;\"); }");
  EXPECT_EQ(mended_lines("**global** void k();"), "__global__ void k();");
  EXPECT_EQ(mended_lines("%%cuda\nint a;"), "\nint a;");
  EXPECT_EQ(mended_lines("1 int a;\n2\n3 int b;\n"), " int a;\n\n int b;\n");
}

TEST(Mend, KeepsOnlyFencedCodeOnItsOwnLines) {
  const std::string post = "Why doesn't it work?\n```cpp\nint a;\n```\nIt prints:\n```\n0 0 0\n```\n";
  EXPECT_EQ(mended_lines(post), "\n\nint a;\n\n\n\n\n\n");
  EXPECT_THAT(
      mended(post).remarks,
      ElementsAre("Mended in a copy of a.cu, line 2: kept only the code between the Markdown fences."));
}

TEST(Mend, SuppliesNothingThatTheUsersHeadersHave) {
  ScratchFolder folder;
  folder.write("helper_cuda.h",
               "#include <stdio.h>\ntemplate <class T> T checkCudaErrors(T e) { return e; }\n");
  const SourceFile source{"a.cu", "/pasted/a.cu",
                          "#include <helper_cuda.h>\nint main() { checkCudaErrors(puts(\"\")); }"};
  EXPECT_THAT(mend_source(source, {folder.path()}).remarks, ::testing::IsEmpty());
  EXPECT_THAT(mend_source(source, {}).remarks, ::testing::Contains(HasSubstr("supplied checkCudaErrors")));
}

// The one error is meant, and shows that lines keep their numbers.
std::vector<int> error_lines_after_mending(const std::string& text) {
  const std::vector<SourceFile> sources{{"a.cu", "/pasted/a.cu", text}};
  std::vector<int> lines;
  for (const Finding& error :
       compile_errors(compile_to_ptx(require_toolkit(), mended(text).text, {}, RunControl()).errors, sources))
    lines.push_back(error.where.line);
  return lines;
}

TEST(Mend, PortsAnOldWindowsProgram) {
  EXPECT_THAT(error_lines_after_mending(R"(#include "stdafx.h"
#include <conio.h>
#include "device_launch_parameters.h"
#include <helper_cuda.h>
__global__ void k(uint32_t* p) { *p = __shfl_down(*p, 1) + __ballot(1); }
void main() {
  cudaDeviceProp prop;
  checkCudaErrors(cudaGetDeviceProperties(&prop, 0));
  printf("%d %g", prop.clockRate, FLT_MAX);
  cudaMemPrefetchAsync(&prop, 1, 0);
  cudaThreadSynchronize();
  getLastCudaError("k");
  system("PAUSE"); _getch();
  meant;
})"),
              ElementsAre(14));
}

TEST(Mend, PutsStatementsIntoMainWhereverTheKernelIs) {
  EXPECT_THAT(error_lines_after_mending(R"(const int n = 8;
struct Pair { int a, b; };
int width = 4, host[] = {1, 2};
float* data;
cudaMalloc(&data, width);
for (int i = 0; i < 2; ++i) { host[i] = 0; }
#ifdef NEVER
broken;
#endif
if (data) k<<<1, n>>>(data); else { meant; }
dim3 block(width, 1);

__global__ void k(float* p) { __shared__ Pair s[n]; }
)"),
              ElementsAre(10));
}

TEST(ClassifyText, TellsTheKindsApart) {
  const std::string kernel = "__global__ void k(int* p) {}\n";
  EXPECT_EQ(classify_text(kernel + "int main(int, char**) { k<<<1, 1>>>(0); }"), TextKind::program);
  EXPECT_EQ(classify_text(kernel + "// int main() {}\nREGISTER(k);\nvoid run() { k<<<1, 1>>>(0); }"),
            TextKind::kernels);
  EXPECT_EQ(classify_text("```\n" + kernel + "k&lt;&lt;&lt;1, 1&gt;&gt;&gt;(0);\n```"), TextKind::statements);
  EXPECT_EQ(classify_text("__kernel void k(__global int* p) { p[get_global_id(0)] = 1; }"),
            TextKind::kernels);
  EXPECT_EQ(classify_text("What's wrong with my main (see below)?"), TextKind::other);
  EXPECT_EQ(classify_text(""), TextKind::other);
}

}  // namespace
}  // namespace stridescope
