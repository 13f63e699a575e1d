// The tree that edits are made from: how it groups tokens, what names stand for, and that any text gives one.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/source/syntax/source_tree.h"

namespace stridescope::syntax {
namespace {

using ::testing::ElementsAre;

std::string grouped(const Node& node) {
  if (node.kids.empty()) return std::string(node.text);
  const std::string_view label =
      node.kind == Kind::cast ? node.type : (node.kind == Kind::subscript ? "[]" : node.word);
  return fmt::format("({} {})", label,
                     join(transformed(node.kids, [](const Node* kid) { return grouped(*kid); }), " "));
}

std::string read(const std::string& statement) {
  const SourceTree tree({{"a.cu", "", "void f() { " + statement + "; }"}});
  return grouped(tree.all(Kind::statement).at(0)->kid(0));
}

TEST(Syntax, OperatorsBindAsInCpp) {
  EXPECT_EQ(read("x = a + b * c - d << 2 < e && f"), "(= x (&& (< (<< (- (+ a (* b c)) d) 2) e) f))");
  EXPECT_EQ(read("x >>= a ? b : c"), "(>>= x ( a b c))");
  EXPECT_EQ(read("((float*)((char*)p + y * s))[x]++"), "(++ ([] ( (float* ( (+ (char* p) (* y s))))) x))");
  EXPECT_EQ(read("x = (n) * m + (int)-k"), "(= x (+ (* ( n) m) (int (- k))))");
  EXPECT_EQ(read("x = a < b && c > (d)"), "(= x (&& (< a b) (> c ( d))))");
  EXPECT_EQ(read("x = static_cast<T<int>*>(v.p)"), "(= x (T<int>* (p v)))");
  EXPECT_EQ(read("k<float, 4><<<n >> 2, 32>>>(a, &b)"), "(k k<float, 4> ( (>> n 2) 32) a (& b))");
}

TEST(Syntax, ANameStandsForItsNearestDeclaration) {
  const SourceTree tree({{"a.cu", "", R"(#define n 1
struct Grid { int at() const { return n; }
  int n; };
int before() { return n; }
int shadowed(int n) {
  for (int n = 0; n < 3;) {}
  return n;
})"}});
  std::vector<std::pair<int, int>> lines;
  for (const Node* name : tree.all(Kind::name))
    lines.emplace_back(name->line, tree.declaration_of(*name)->line);
  EXPECT_THAT(lines, ElementsAre(std::pair(2, 3), std::pair(4, 1), std::pair(6, 6), std::pair(7, 5)));
}

TEST(Syntax, AStarBelongsToOneVariable) {
  const SourceTree tree({{"a.cu", "", "const double* a, b[2][3], *&c = a; dim3 block(N, M);"}});
  const auto shapes = transformed(tree.all(Kind::variable), [](const Node* each) {
    return fmt::format("{} {} {} {}", plain_type(each->type), each->word, each->stars, each->rank);
  });
  EXPECT_THAT(shapes, ElementsAre("double a 1 0", "double b 0 2", "double c 1 0", "dim3 block 0 0"));
}

TEST(Syntax, DamagedTextStillGivesNodesInsideTheirFile) {
  const std::string whole = read_text("tests/gpu/program/programs/features.cu");
  std::mt19937 random(5);
  for (int trial = 0; trial < 300; ++trial) {
    std::string text = whole.substr(random() % whole.size(), 600);
    for (int cut = 0; cut < 6; ++cut)
      text.replace(random() % (text.size() + 1), random() % 4, 1, "(){}[]<>;,#:*"[random() % 13]);
    if (trial < 6) text = "int a = " + std::string(100'000, "({[-*<"[trial]);
    const SourceTree tree({{"a.cu", "", text}});
    for (const Node* node : all_in(*tree.all(Kind::file).at(0))) {
      ASSERT_LE(node->end(), text.size()) << text;
      ASSERT_LE(node->begin(), node->end()) << text;
    }
  }
}

}  // namespace
}  // namespace stridescope::syntax
