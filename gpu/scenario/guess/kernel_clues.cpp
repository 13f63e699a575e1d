#include "gpu/scenario/guess/kernel_clues.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/model/element_type.h"
#include "gpu/source/opencl_text.h"

namespace stridescope {
namespace {

bool has_sequence(Tokens tokens, const std::vector<std::string_view>& sequence) {
  return !std::ranges::search(tokens, sequence, {}, &Token::text).empty();
}

// 0 for anything but a number that could be a size.
int64_t number_in(const Token& token) {
  const int64_t number = std::strtoll(std::string(token.text).c_str(), nullptr, 10);
  return number <= INT32_MAX ? number : 0;
}

class ClueReader {
 public:
  ClueReader(const KernelDeclaration& kernel, Tokens file)
      : kernel_(kernel), file_(file), body_(kernel.body.begin(), kernel.body.end()) {
    add_called_functions();
    for (const Tokens parameter : kernel.parameters)
      body_.insert(body_.end(), parameter.begin(), parameter.end());
  }

  KernelClues read() && {
    read_indexing();
    read_constants();
    read_shared_array();
    read_template_parameters();
    for (const Tokens parameter : kernel_.parameters)
      clues_.parameters.push_back(read_parameter(parameter, 0));
    // M, N and K come together.
    for (ParameterClue& clue : clues_.parameters) {
      if (clue.name == "k" && std::ranges::count(clues_.parameters, "m", &ParameterClue::name) > 0)
        clue.role = ParameterRole::count;
      clues_.x_runs_down |= clue.role == ParameterRole::height && bounds_x(clue.name);
    }
    return std::move(clues_);
  }

 private:
  // Kernels often leave their indexing to a helper or a macro.
  void add_called_functions() {
    for (size_t at = 1; at + 1 < file_.size(); ++at) {
      const bool is_macro = file_[at - 1].text == "define";
      if (file_[at].kind != TokenKind::name || (!is_macro && file_[at + 1].text != "(") ||
          is_one_of(file_[at].text, "if for while switch") || !has_sequence(kernel_.body, {file_[at].text})) {
        continue;
      }
      size_t end = at + 1;
      if (is_macro) {
        while (end < file_.size() && file_[end].line == file_[at].line) ++end;
      } else if (const size_t open = closing_bracket(file_, at + 1) + 1; text_at(file_, open) == "{") {
        end = closing_bracket(file_, open);
      }
      body_.insert(body_.end(), file_.begin() + static_cast<ptrdiff_t>(at + 1),
                   file_.begin() + static_cast<ptrdiff_t>(end));
    }
  }

  [[nodiscard]] bool uses(const std::vector<std::string_view>& sequence) const {
    return has_sequence(body_, sequence);
  }

  // Whether there is `v < size` or `v >= size`, where `v = ... threadIdx.x ...`
  [[nodiscard]] bool bounds_x(const std::string& size) const {
    for (size_t at = 0; at + 1 < body_.size(); ++at) {
      if (body_[at + 1].text != "=") continue;
      size_t end = at;
      while (end < body_.size() && !is_one_of(body_[end].text, "; ,")) ++end;
      if (has_sequence(Tokens(body_).subspan(at, end - at), {"threadIdx", ".", "x"}) &&
          (uses({body_[at].text, "<", size}) || uses({body_[at].text, ">=", size}))) {
        return true;
      }
    }
    return false;
  }

  // Directly, or as `t = threadIdx.x;` and then `t / TILE`.
  [[nodiscard]] bool divides_thread_index(std::string_view sign) const {
    for (size_t at = 0; at + 5 < body_.size(); ++at) {
      const bool is_alias = body_[at + 1].text == "=" &&
                            has_sequence(Tokens(body_).subspan(at + 2, 4), {"threadIdx", ".", "x", ";"});
      if (is_alias && uses({body_[at].text, sign})) return true;
    }
    return uses({"threadIdx", ".", "x", sign});
  }

  void read_indexing() {
    const auto uses_axis = [&](std::string_view axis) {
      return uses({"threadIdx", ".", axis}) || uses({"blockIdx", ".", axis});
    };
    clues_.axes = uses_axis("z") ? 3 : uses_axis("y") ? 2 : 1;
    clues_.uses_blocks = uses({"blockIdx"}) || uses({"this_grid"}) || uses({"group_index"});
    clues_.uses_threads = uses({"threadIdx"}) || uses({"thread_rank"}) || uses({"thread_index"});
    for (size_t axis = 0; axis < 3; ++axis) {
      const std::string_view letter = std::string_view("xyz").substr(axis, 1);
      // An index that is handed on whole, or comes from a group, may be used along any axis.
      const auto uses_index = [&](std::string_view index, bool uses_any) {
        return uses({index, ".", letter}) || (uses_any && !uses({index, "."}));
      };
      clues_.uses_thread_axis.at(axis) = uses_index("threadIdx", clues_.uses_threads);
      clues_.uses_block_axis.at(axis) = uses_index("blockIdx", clues_.uses_blocks);
    }
    clues_.splits_thread_index = clues_.axes == 2 && !clues_.uses_thread_axis[1] &&
                                 divides_thread_index("/") && divides_thread_index("%");
    clues_.dynamic_shared = uses({"extern", "__shared__"});
    for (const std::string_view channels : {"3", "4"}) {
      if (uses({"*", channels}) || uses({channels, "*"})) clues_.interleaved = channels.front() - '0';
    }
  }

  // `#define NAME 16` and `const int NAME = 16;`
  void read_constants() {
    for (size_t at = 2; at + 2 < file_.size(); ++at) {
      const bool is_macro = file_[at - 1].text == "define";
      if (!is_macro && !(is_one_of(file_[at - 2].text, "const constexpr") && file_[at + 1].text == "="))
        continue;
      const size_t number = at + (is_macro ? 1 : 2);
      const std::string name(file_[at].text);
      const bool alone =
          is_macro ? file_[number + 1].line != file_[number].line : text_at(file_, number + 1) == ";";
      const int64_t value = number_in(file_[number]);
      if (!alone || value <= 0 || !uses({name})) continue;
      const ParameterRole role = role_of_name(name);
      if (has_word(name, "channels")) clues_.interleaved = value;
      if (has_word(name, "tile block blocksize threads tpb bs")) {
        clues_.block_side = clues_.block_side.value_or(value);
      } else if (is_size(role)) {
        clues_.constants.push_back({role, value});
      }
    }
  }

  void read_shared_array() {
    const auto shared = std::ranges::find(body_, "__shared__", &Token::text);
    const auto open =
        std::find_if(shared, body_.end(), [](const Token& token) { return is_one_of(token.text, "[ ;"); });
    if (clues_.block_side || body_.end() - open < 3 || open[1].kind != TokenKind::number) return;
    const int64_t size = number_in(open[1]);
    if (size > 0 && (clues_.axes == 1 || (open + 3 != body_.end() && open[3].text == "[")))
      clues_.block_side = size;
  }

  void read_template_parameters() {
    std::vector<std::string> arguments;
    for (const Tokens parameter : kernel_.template_parameters) {
      if (parameter.empty()) continue;
      const auto equals = std::ranges::find(parameter, "=", &Token::text);
      std::string argument = parameter.front().text == "bool" ? "true" : "float";
      if (equals != parameter.end()) {
        argument = spelled({equals + 1, parameter.end()});
      } else if (!is_one_of(parameter.front().text, "class typename bool")) {
        clues_.block_side = clues_.block_side.value_or(clues_.axes == 1 ? 64 : 8);
        argument = std::to_string(*clues_.block_side);
      }
      if (equals != parameter.begin()) substitutes_[std::string((equals - 1)->text)] = argument;
      arguments.push_back(argument);
    }
    clues_.instance = arguments.empty() ? kernel_.name : kernel_.name + "<" + join(arguments, ", ") + ">";
  }

  [[nodiscard]] std::string spelled(Tokens tokens) const {
    std::string text;
    for (const Token& token : tokens) {
      if (is_one_of(token.text, "const volatile struct __restrict__ __restrict __grid_constant__ *"))
        continue;
      if (!text.empty() && is_name_character(text.back()) && is_name_character(token.text.front()))
        text += ' ';
      const auto substitute = substitutes_.find(std::string(token.text));
      text += substitute == substitutes_.end() ? std::string(token.text) : substitute->second;
    }
    return text;
  }

  // The first type that it casts bytes to.
  [[nodiscard]] std::string cast_type(const std::string& otherwise) const {
    for (size_t at = 1; at + 2 < body_.size(); ++at) {
      if (body_[at + 1].text != "*" || !is_one_of(body_[at + 2].text, ") >")) continue;
      const auto type = find_element_type(spelled({&body_[at], 1}));
      if (type && type->size_bytes() > 1) return type->name;
    }
    return otherwise;
  }

  [[nodiscard]] bool is_only_written(const std::string& name) const {
    for (size_t at = 0; at < kernel_.body.size(); ++at) {
      if (kernel_.body[at].text != name) continue;
      if (text_at(kernel_.body, at + 1) != "[" ||
          text_at(kernel_.body, closing_bracket(kernel_.body, at + 1) + 1) != "=")
        return false;
    }
    return true;
  }

  ParameterClue read_parameter(Tokens tokens, int depth) {
    tokens = {tokens.begin(), std::ranges::find(tokens, "=", &Token::text)};
    const auto bracket = std::ranges::find(tokens, "[", &Token::text);
    const auto levels = std::ranges::count(tokens, "*", &Token::text) + (bracket != tokens.end() ? 1 : 0);
    const bool is_member_array = depth > 0 && bracket != tokens.end();
    // The 32 of `float a[][32]`.
    if (const auto inner =
            std::ranges::search(tokens, std::vector<std::string_view>{"]", "["}, {}, &Token::text).end();
        depth == 0 && inner != tokens.end() && number_in(*inner) > 0) {
      clues_.constants.push_back({ParameterRole::count, number_in(*inner)});
    }
    tokens = {tokens.begin(), bracket};
    const bool named =
        tokens.size() > 1 && tokens.back().kind == TokenKind::name && !find_element_type(spelled(tokens));
    ParameterClue clue{named ? std::string(tokens.back().text) : "unnamed",
                       spelled(tokens.first(tokens.size() - (named ? 1 : 0)))};
    if (clue.type.starts_with(local_parameter_mark) || clue.type == "sampler_t") {
      clue.role = ParameterRole::number;
    } else if (clue.type == "image2d_t") {
      clue.role = ParameterRole::pointer;
      clue.type = uses({"read_imageui"}) || uses({"write_imageui"}) ? "uchar4" : "float4";
    } else if (levels > 1 || contains(clue.type, "(") || clue.type == "image3d_t") {
      clue.role = ParameterRole::unknown;
    } else if (is_member_array) {
      clue.role = ParameterRole::record;
    } else if (levels == 1 || clue.type == "cudaPitchedPtr") {
      clue.role = levels == 1 ? ParameterRole::pointer : ParameterRole::pitched_pointer;
      read_pointer(clue, depth);
    } else if (is_one_of(clue.type, "cudaTextureObject_t cudaSurfaceObject_t")) {
      read_texture(clue);
    } else {
      read_value(clue, depth);
    }
    return clue;
  }

  void read_pointer(ParameterClue& clue, int depth) {
    clue.only_written = depth == 0 && is_only_written(clue.name);
    if (is_one_of(clue.type, "void char cudaPitchedPtr"))
      clue.type = cast_type(clue.type == "char" ? "char" : "float");
  }

  // A buffer stands for it. Only a fetch's own type, as in tex2D<float>(image, ...), tells that of the
  // texels.
  void read_texture(ParameterClue& clue) const {
    clue.role = ParameterRole::unknown;
    for (size_t at = 0; at < body_.size(); ++at) {
      const std::string_view call = body_[at].text;
      if (!is_one_of(call, "tex1Dfetch tex1D tex2D tex3D surf1Dread surf2Dread surf3Dread") ||
          text_at(body_, at + 1) != "<")
        continue;
      size_t open = at;
      while (open < body_.size() && body_[open].text != "(") ++open;
      if (open < at + 4 || text_at(body_, open + 1) != clue.name) continue;
      clue.role = ParameterRole::pointer;
      clue.type = spelled(Tokens(body_).subspan(at + 2, open - at - 3));
    }
  }

  // With no type, it is a dim3 or a cudaExtent.
  static void read_vector(ParameterClue& clue, const std::optional<ElementType>& type) {
    const bool holds_sizes =
        !type || (type->kind != ScalarKind::floating && has_word(clue.name, "size dims dim extent shape"));
    clue.role = ParameterRole::record;
    for (int64_t axis = 0; axis < (type ? type->channels : 3); ++axis) {
      const std::string name = holds_sizes && axis < 3
                                   ? std::string(split("width height depth", ' ')[static_cast<size_t>(axis)])
                                   : "";
      clue.fields.push_back({name, "int", role_of_name(name)});
    }
  }

  void read_value(ParameterClue& clue, int depth) {
    const std::optional<ElementType> type = find_element_type(clue.type);
    if (is_one_of(clue.type, "dim3 cudaExtent") || (type && type->channels > 1)) {
      read_vector(clue, type);
    } else if (const std::optional<size_t> record = type ? std::nullopt : find_struct(clue.type)) {
      clue.role = ParameterRole::record;
      if (depth < 3) clue.fields = read_struct(*record, clue.type, depth + 1);
      for (ParameterClue& field : clue.fields) {
        if (field.role == ParameterRole::pointer) field.name = clue.name + "_" + field.name;
      }
    } else if (!type || (type->kind != ScalarKind::floating && type->name != "bool")) {
      // OpenCV's, which is in bytes.
      const bool is_row_step = depth > 0 && clue.name == "step" && clue.type == "size_t";
      clue.role = is_row_step ? ParameterRole::pitch : role_of_name(clue.name);
      const bool steps_in_bytes = is_row_step || uses({"char", "*", ")"}) || uses({"char", "*", ">"}) ||
                                  uses({"uint8_t", "*"}) || uses({"sizeof"}) || has_word(clue.name, "bytes");
      clue.in_elements =
          has_word(clue.name, "elements elems") ||
          (!steps_in_bytes && (clue.type != "size_t" || !contains(lower_case(clue.name), "pitch")));
    }
  }

  // The brace after `struct`, `struct Name` or `struct Name : Base`.
  [[nodiscard]] size_t struct_opening(size_t keyword) const {
    size_t open = keyword + (text_at(file_, keyword + 1) == "{" ? 1 : 2);
    if (text_at(file_, open) != ":") return open;
    while (open < file_.size() && !is_one_of(file_[open].text, "{ ;")) ++open;
    return open;
  }

  // Where `struct Name {...}` or `typedef struct {...} Name;` has its keyword.
  [[nodiscard]] std::optional<size_t> find_struct(const std::string& type) const {
    const std::string qualified = type.substr(0, type.find('<'));
    const std::string name = qualified.substr(qualified.rfind(':') + 1);
    for (size_t at = 0; at + 2 < file_.size(); ++at) {
      if (!is_one_of(file_[at].text, "struct class") || text_at(file_, struct_opening(at)) != "{") continue;
      if (file_[at + 1].text == name ||
          text_at(file_, closing_bracket(file_, struct_opening(at)) + 1) == name)
        return at;
    }
    return std::nullopt;
  }

  // Lets the parameters of a `template <...>` before the struct stand for the arguments in its type's name.
  void substitute_arguments(size_t keyword, const std::string& type) {
    const std::vector<Token> named = tokenize(type);
    const auto open = std::ranges::find(named, "<", &Token::text);
    if (open == named.end() || named.back().text != ">" || text_at(file_, keyword - 1) != ">") return;
    size_t first = keyword - 1;
    while (first > 1 && file_[first - 2].text != "template") --first;
    const std::vector<Tokens> parameters = split_at_commas(file_.subspan(first, keyword - 1 - first));
    const std::vector<std::string> arguments =
        transformed(split_at_commas({open + 1, named.end() - 1}), [&](Tokens each) { return spelled(each); });
    for (size_t n = 0; n < std::min(parameters.size(), arguments.size()); ++n) {
      if (parameters[n].size() > 1) substitutes_[std::string(parameters[n][1].text)] = arguments[n];
    }
  }

  // Those of its base come first.
  std::vector<ParameterClue> read_struct(size_t keyword, const std::string& type, int depth) {
    const std::map<std::string, std::string> outer = substitutes_;
    substitute_arguments(keyword, type);
    const size_t open = struct_opening(keyword);
    std::vector<ParameterClue> fields;
    if (open > keyword + 3) {
      const size_t first = keyword + (is_one_of(file_[keyword + 3].text, "public protected private") ? 4 : 3);
      const std::string base = spelled(file_.subspan(first, open - first));
      const std::optional<size_t> found = find_struct(base);
      fields = found && *found < keyword ? read_struct(*found, base, depth)
                                         : std::vector<ParameterClue>{{.role = ParameterRole::unknown}};
    }
    std::ranges::move(read_fields(inside_brackets(file_, open), depth), std::back_inserter(fields));
    substitutes_ = outer;
    return fields;
  }

  // `struct { ... } name;` inside another.
  ParameterClue read_inner_record(Tokens declaration, size_t open, Tokens names, int depth) {
    const bool is_plain = declaration.front().text != "union" && names.size() == 1 && depth < 3;
    if (!is_plain) return {.role = ParameterRole::unknown};
    return {.name = std::string(names.front().text),
            .role = ParameterRole::record,
            .fields = read_fields(inside_brackets(declaration, open), depth + 1)};
  }

  std::vector<ParameterClue> read_fields(Tokens members, int depth) {
    std::vector<ParameterClue> fields;
    for (const TopLevelItem& item : top_level_items(members)) {
      Tokens declaration = item.tokens.first(item.tokens.size() - 1);
      if (text_at(declaration, 1) == ":") declaration = declaration.subspan(2);
      if (const auto open = std::ranges::find(declaration, "{", &Token::text);
          open != declaration.end() && is_one_of(declaration.front().text, "struct class union")) {
        const auto at = static_cast<size_t>(open - declaration.begin());
        const Tokens names =
            declaration.subspan(std::min(closing_bracket(declaration, at) + 1, declaration.size()));
        // A named type with no member after it only declares that type.
        if (!names.empty() || at == 1) fields.push_back(read_inner_record(declaration, at, names, depth));
        continue;
      }
      if (declaration.empty() || has_sequence(declaration, {"("}) ||
          is_one_of(declaration.front().text, "static using typedef"))
        continue;
      const std::vector<Tokens> declarators = split_at_commas(declaration);
      const auto type_end = std::ranges::find_if(
          declarators.front(), [](const Token& token) { return is_one_of(token.text, "* [ ="); });
      const bool ends_at_star = type_end != declarators.front().end() && type_end->text == "*";
      const Tokens type{declarators.front().begin(),
                        ends_at_star || type_end == declarators.front().begin() ? type_end : type_end - 1};
      for (const Tokens& declarator : declarators) {
        std::vector<Token> whole(declarator.begin(), declarator.end());
        if (&declarator != &declarators.front()) whole.insert(whole.begin(), type.begin(), type.end());
        fields.push_back(read_parameter(whole, depth));
      }
    }
    return fields;
  }

  const KernelDeclaration& kernel_;
  Tokens file_;
  std::vector<Token> body_;
  std::map<std::string, std::string> substitutes_;  // For template parameters.
  KernelClues clues_;
};

}  // namespace

KernelClues read_clues(const KernelDeclaration& kernel, Tokens file) {
  return ClueReader(kernel, file).read();
}

bool is_named_after(const ParameterClue& pitch, const ParameterClue& pointer) {
  const std::string rest =
      replace_all(replace_all(replace_all(lower_case(pitch.name), "pitch", ""), "stride", ""), "_", "");
  const std::vector<std::string> words = words_of_name(pointer.name);
  return !rest.empty() && (rest == replace_all(lower_case(pointer.name), "_", "") ||
                           std::ranges::any_of(words, [&](const std::string& word) {
                             return word == rest || "ld" + word == rest;
                           }));
}

std::string pitch_formula(const ParameterClue& pitch, const std::string& buffer, const std::string& type) {
  const std::string bytes = buffer + (pitch.role == ParameterRole::pitch ? ".pitch" : ".slice_pitch");
  return pitch.in_elements ? fmt::format("{} / sizeof({})", bytes, find_element_type(type) ? type : "float")
                           : bytes;
}

}  // namespace stridescope
