// One piece of the user's C++, with where it stands in its file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpu/base/source.h"

namespace stridescope::syntax {

// Each with what its kids are.
enum class Kind : uint8_t {
  name,
  number,
  opaque,       // A string, a lambda, `new`, or whatever could not be read.
  group,        // What is in the parentheses.
  unary,        // The operand, before or after the operator.
  binary,       // Left, right.
  assignment,   // The same.
  conditional,  // Condition, then, else.
  call,         // What is called, then the arguments.
  launch,       // The kernel, a list of what is between the chevrons, then the arguments.
  subscript,    // Array, index.
  member,       // The object.
  cast,         // The operand.
  size_of,      // The operand, unless that is plainly a type.
  list,         // The items, in braces or parentheses.
  variable,     // Extents and value.
  declaration,  // Variables. This and those down to `loop` are statements.
  statement,    // Its expression, if any. The word is "return" for one.
  block,        // Statements.
  branch,       // Condition, then, and any else.
  loop,         // The parts of its head, then the body.
  function,     // A list of parameters, a constructor's initialisers as calls, then any body.
  macro,        // A list of parameters if it has any, then its value if that is an expression.
  record,       // Declarations and functions.
  file,
};

struct Node {
  Kind kind = Kind::opaque;
  std::string_view text;  // All of it. This and the next two are views into the file.
  std::string_view word;  // Its name or operator; for a call, the last name of what is called.
  // Of a cast or sizeof. Of a variable or function, all that stands before its stars.
  std::string_view type;
  const SourceFile* file = nullptr;
  int line = 0;
  int last_line = 0;
  const Node* parent = nullptr;
  std::vector<const Node*> kids;
  const Node* value = nullptr;  // Of a variable or macro; a loop's condition; a function's body.
  int stars = 0;                // Of a variable.
  int rank = 0;                 // Its pairs of square brackets.
  bool is_reference = false;
  std::string_view owner;  // The class of a function that is defined outside it.

  [[nodiscard]] const Node& kid(size_t index) const { return *kids.at(index); }
  [[nodiscard]] bool is(Kind other, std::string_view words) const;
  [[nodiscard]] bool is_statement() const { return kind >= Kind::declaration && kind <= Kind::loop; }
  [[nodiscard]] size_t offset_of(std::string_view part) const {
    return static_cast<size_t>(part.data() - file->text.data());
  }
  [[nodiscard]] size_t begin() const { return offset_of(text); }
  [[nodiscard]] size_t end() const { return begin() + text.size(); }
  [[nodiscard]] bool holds(const Node& other) const {
    return file == other.file && begin() <= other.begin() && other.end() <= end();
  }
  [[nodiscard]] bool is_on(const SourceLine& where) const {
    return where.line >= line && where.line <= last_line && file->name == where.file;
  }
  // Of a call, a launch or a list; the parameters of a function or macro.
  [[nodiscard]] std::span<const Node* const> arguments() const;
  // Null if it has too few.
  [[nodiscard]] const Node* argument(size_t index) const {
    return index < arguments().size() ? arguments()[index] : nullptr;
  }
};

using Nodes = std::vector<const Node*>;

// The node and all below it, in the order of the text.
Nodes all_in(const Node& node);
Nodes all_in(const Node& node, Kind kind);
// The nearest, the node itself included; null if there is none.
const Node* enclosing(const Node& node, Kind kind);
const Node* statement_of(const Node& node);
// Without the parentheses and casts round it.
const Node& bare(const Node& node);
// The operands of a run of one operator, through parentheses: a, b and c for `a * (b * c)`.
Nodes operands_of(const Node& node, std::string_view operation);
// Whether one of the words is among its tokens.
bool mentions(const Node& node, std::string_view words);
// But for blanks and comments.
bool reads_alike(const Node& a, const Node& b);
// "unsigned char" for "static const unsigned char".
std::string plain_type(std::string_view type);

}  // namespace stridescope::syntax
