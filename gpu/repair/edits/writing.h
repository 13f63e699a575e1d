// Makes splices that fit in with the code round them: its brackets, indentation, casts and checks.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "gpu/repair/reading/spelling.h"
#include "gpu/repair/splice.h"

namespace stridescope::repair {

// Of the node's file; `part` is a view into it.
Splice replace(const Node& node, std::string_view part, std::string text);
Splice replace(const Node& node, std::string text);
// In parentheses where its surroundings bind more tightly.
Splice replace_expression(const Node& node, std::string_view text);
Splice prepend(const Node& node, std::string text);
Splice append(const Node& node, std::string text);
Splices exchange(const Node& a, const Node& b);
Splice append_argument(const Node& call, const std::string& text);
// The node's text with a part of it replaced.
std::string with_part(const Node& node, const Node& part, std::string_view text);

// On a line of their own where the statement has one, and with braces where it stood alone under a condition.
Splices insert_before(const Node& statement, const std::vector<std::string>& lines);
Splices insert_after(const Node& statement, const std::vector<std::string>& lines);
Splice remove(const Node& statement);
// The white space that its line starts with.
std::string_view indent_of(const Node& node);
// The one that holds the node and stands directly in `block`; null if that does not hold it.
const Node* statement_within(const Node& block, const Node& node);
// The innermost block that holds both; null if there is none.
const Node* common_block(const Node& a, const Node& b);

inline constexpr const char* barrier_statement = "__syncthreads();";

inline bool is_barrier(const Node& statement) {
  return statement.kind == Kind::statement && !statement.kids.empty() &&
         statement.kid(0).is(Kind::call, "__syncthreads barrier");
}

// A statement with this call, checked for errors the way that its neighbour is.
std::string checked_like(const Node& neighbour, const std::string& call);
std::string cast_to(const Scene& scene, const std::string& type, std::string_view operand);
// `name`, with a number after it if that is taken there.
std::string fresh_name(const Node& function, const std::string& name);

// Where the value is first written down, as far as nothing else depends on that; then the expression itself.
Leads places_to_change(const Scene& scene, const Lead& lead);
// Proposes each of those places that the spelling has a text for.
void propose_value(const Scene& scene, const Lead& lead,
                   const std::function<std::optional<std::string>(const Lead&)>& spelt, int rank,
                   Proposals& proposals);

inline void extend(Splices& splices, const Splices& more) {
  splices.insert(splices.end(), more.begin(), more.end());
}

}  // namespace stridescope::repair
