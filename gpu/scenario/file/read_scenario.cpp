#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "gpu/base/files.h"
#include "gpu/base/text.h"
#include "gpu/base/text_encoding.h"
#include "gpu/base/toml_outline.h"
#include "gpu/base/toml_value.h"
#include "gpu/base/transformed.h"
#include "gpu/scenario/file/read_scenario.h"
#include "gpu/source/mend/typography.h"

namespace stridescope {
namespace {

using TomlKind = TomlValue::Kind;

constexpr int64_t scenario_format = 1;

Formula read_formula(const TableReader& table, const TomlValue& value) {
  if (value.kind != TomlKind::string && value.kind != TomlKind::boolean)
    table.expect(value, TomlKind::number);
  return {std::string(trimmed(value.text)), value.line};
}

std::optional<Formula> optional_formula(const TableReader& table, std::string_view key) {
  const TomlValue* value = table.find(key);
  return value == nullptr ? std::nullopt : std::optional(read_formula(table, *value));
}

std::string_view inside_call(std::string_view text, std::string_view function) {
  text = trimmed(text);
  if (!text.starts_with(function) || !text.ends_with(')')) return {};
  text = trimmed(text.substr(function.size()));
  return text.starts_with('(') ? trimmed(text.substr(1, text.size() - 2)) : std::string_view();
}

// The x of "8x8" and of "width x height", but not that of "0x10" or of "block.x".
bool is_times_sign(std::string_view before, char c, std::string_view after) {
  if (c != 'x' && c != 'X') return false;
  if (before.ends_with(' ') && after.starts_with(' ')) return !trimmed(before).empty();
  before = trimmed(before);
  return !before.empty() && before != "0" && std::ranges::all_of(before, is_digit);
}

// "8x8", "8, 8", "(8, 8)" or "dim3(8, 8)"; anything else is one expression.
std::vector<std::string> split_shape(std::string_view whole) {
  for (const std::string_view wrapper : {"dim3", ""}) {
    const std::string_view inner = inside_call(whole, wrapper);
    if (!inner.empty() && (!wrapper.empty() || !contains(inner, "("))) whole = inner;
  }
  const std::string text = replace_all(whole, "\u00D7", " x ");
  std::vector<std::string> parts(1);
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
    if (depth == 0 &&
        (text[at] == ',' || is_times_sign(parts.back(), text[at], std::string_view(text).substr(at + 1)))) {
      parts.emplace_back();
    } else {
      parts.back() += text[at];
    }
  }
  return parts;
}

std::vector<Formula> read_shape(const TableReader& table, const TomlValue& value) {
  std::vector<Formula> axes;
  if (value.kind == TomlKind::array) {
    for (const TomlValue& item : value.items) axes.push_back(read_formula(table, item));
  } else {
    for (const std::string& part : split_shape(read_formula(table, value).text))
      axes.push_back({std::string(trimmed(part)), value.line});
  }
  if (axes.empty() || axes.size() > 3)
    table.fail(value, fmt::format("`{}` takes one to three sizes, not {}", value.key, axes.size()));
  return axes;
}

void check_name(const TableReader& table, const TomlValue& value, const std::string& name) {
  if (!is_identifier(name))
    table.fail(value,
               fmt::format("`{}` cannot be a name: use letters, digits and _, and no digit first", name));
}

std::vector<NamedFormula> read_named_formulas(const TableReader& root, std::string_view key) {
  const TomlValue* table = root.find(key);
  if (table == nullptr) return {};
  root.expect(*table, TomlKind::table);
  std::vector<NamedFormula> formulas;
  for (const TomlValue& item : table->items) {
    check_name(root, item, item.key);
    formulas.push_back({item.key, read_formula(root, item)});
  }
  return formulas;
}

// Whether the key has the second of its two values.
bool has_other_value(const TableReader& table, std::string_view key, const std::string& usual,
                     std::string_view other) {
  const std::string given = table.string(key).value_or(usual);
  if (given != usual && given != other)
    table.fail(*table.find(key), fmt::format(R"(`{}` is "{}" or "{}", not "{}")", key, usual, other, given));
  return given == other;
}

bool copies_flat(const TableReader& table, std::string_view key) {
  return has_other_value(table, key, "rows", "flat");
}

TextureSpec read_texture(const TomlValue& value, const std::string& path) {
  const TableReader table(value, path, "texture", "address filter normalized read extent pitch");
  TextureSpec texture{.address = table.strings("address"),
                      .filters = has_other_value(table, "filter", "point", "linear"),
                      .normalised = table.boolean("normalized"),
                      .reads_floats = has_other_value(table, "read", "element", "float"),
                      .pitch = optional_formula(table, "pitch")};
  if (const TomlValue* extent = table.find("extent")) texture.extent = read_shape(table, *extent);
  const auto is_mode = [](const std::string& name) { return is_one_of(name, address_mode_names); };
  if (texture.address.size() > 3 || !std::ranges::all_of(texture.address, is_mode))
    table.fail(*table.find("address"),
               R"(`address` is "clamp", "border", "wrap" or "mirror", or a list with one for each axis)");
  return texture;
}

BufferSpec read_buffer(const TomlValue& value, const std::string& path) {
  const TableReader table(
      value, path, "[[buffer]]",
      "name type extent pitch align fill fill_file output value value_file tolerance symbol "
      "upload download texture");
  table.refuse_both("fill", "fill_file");
  table.refuse_both("value", "value_file");
  table.refuse_both("symbol", "align");
  BufferSpec buffer{.name = table.string("name").value_or(table.string("symbol").value_or("")),
                    .type = optional_formula(table, "type").value_or(Formula{"", value.line}),
                    .pitch = optional_formula(table, "pitch"),
                    .align = optional_formula(table, "align"),
                    .fill = optional_formula(table, "fill"),
                    .output = optional_formula(table, "output"),
                    .value = optional_formula(table, "value"),
                    .tolerance = optional_formula(table, "tolerance"),
                    .fill_file = table.string("fill_file").value_or(""),
                    .value_file = table.string("value_file").value_or(""),
                    .symbol = table.string("symbol").value_or(""),
                    .upload_flat = copies_flat(table, "upload"),
                    .download_flat = copies_flat(table, "download"),
                    .line = value.line};
  check_name(table, is_identifier(buffer.name) ? value : table.require("name", "\"out\""), buffer.name);
  const bool described_elsewhere = !(buffer.fill_file + buffer.value_file + buffer.symbol).empty();
  if (!described_elsewhere) buffer.type = read_formula(table, table.require("type", "\"float\""));
  if (!described_elsewhere || table.find("extent") != nullptr)
    buffer.extent = read_shape(table, table.require("extent", "[20, 12]"));
  if (const TomlValue* texture = table.find("texture")) {
    table.expect(*texture, TomlKind::table);
    buffer.texture = read_texture(*texture, path);
  }
  if (buffer.upload_flat && !buffer.fill && buffer.fill_file.empty())
    table.fail(*table.find("upload"), "there is nothing to upload: add `fill` or `fill_file`");
  return buffer;
}

ArgumentSpec read_argument(const TableReader& table, const TomlValue& value) {
  if (value.kind != TomlKind::array) return {read_formula(table, value)};
  ArgumentSpec list{.value = {"", value.line}, .is_list = true};
  for (const TomlValue& item : value.items) list.fields.push_back(read_argument(table, item));
  return list;
}

LaunchSpec read_launch(const TomlValue& value, const std::string& path) {
  const TableReader table(value, path, "[[launch]]",
                          "kernel block grid shared shared_opt_in args views names");
  const Formula kernel = read_formula(table, table.require("kernel", "\"brighten\""));
  LaunchSpec launch{.kernel = kernel.text,
                    .block = read_shape(table, table.require("block", "[8, 8]")),
                    .shared = optional_formula(table, "shared"),
                    .line = value.line,
                    .kernel_line = kernel.line,
                    .shared_opt_in = table.boolean("shared_opt_in"),
                    .names = table.strings("names")};
  const TomlValue& grid = table.require("grid", "\"cover(out)\"");
  launch.cover = inside_call(grid.text, "cover");
  if (launch.cover.empty()) launch.grid = read_shape(table, grid);
  if (const TomlValue* views = table.find("views")) {
    table.expect(*views, TomlKind::array);
    for (const TomlValue& view : views->items) launch.views.push_back(read_formula(table, view));
  }
  if (const TomlValue* args = table.find("args")) {
    table.expect(*args, TomlKind::array);
    launch.args = read_argument(table, *args).fields;
  }
  return launch;
}

ProgramTable read_program(const TomlValue& value, const std::string& path) {
  const TableReader table(value, path, "[program]", "sources args stdin libraries library_dirs nvcc_flags");
  const TomlValue& sources = table.require("sources", "[\"lab3.cu\"]");
  if (table.strings("sources").empty()) table.fail(sources, "`sources` names no file");
  return {table.strings("sources"),   table.strings("args"),         table.string("stdin"),
          table.strings("libraries"), table.strings("library_dirs"), table.strings("nvcc_flags")};
}

std::vector<Formula> read_launch_bounds(const TableReader& table, std::string_view key, size_t launches) {
  const TomlValue* value = table.find(key);
  if (value == nullptr) return {};
  if (value->kind != TomlKind::array) return {read_formula(table, *value)};
  if (value->items.size() != 1 && value->items.size() != launches && launches != 0)
    table.fail(*value, fmt::format("`{}` takes one bound for all launches, or one for each of the {}", key,
                                   launches));
  return transformed(value->items, [&](const TomlValue& item) { return read_formula(table, item); });
}

Expectations read_expectations(const TomlValue& value, const Scenario& scenario, bool is_program) {
  const TableReader table(
      value, scenario.path, "[expect]",
      "findings stdout stdout_contains exit min_launches max_writes max_sectors max_bank_conflicts");
  Expectations expect{
      .standard_output = table.string("stdout"),
      .standard_output_contains = table.string("stdout_contains"),
      .max_writes = read_named_formulas(table, "max_writes"),
      .max_sectors = read_launch_bounds(table, "max_sectors", scenario.launches.size()),
      .max_bank_conflicts = read_launch_bounds(table, "max_bank_conflicts", scenario.launches.size())};
  if (const TomlValue* launches = table.find("min_launches"))
    expect.min_launches = read_formula(table, *launches);
  const auto buffers = transformed(scenario.buffers, &BufferSpec::name);
  for (const NamedFormula& bound : expect.max_writes) {
    if (!is_program && std::ranges::count(buffers, bound.name) == 0)
      table.fail(*table.find("max_writes"), fmt::format("there is no buffer `{}`{}", bound.name,
                                                        suggest(bound.name, buffers, "buffers")));
  }
  if (const auto status = table.integer("exit", 0, 255)) expect.exit_status = static_cast<int>(*status);
  for (const std::string& name : table.strings("findings")) {
    const std::optional<Code> code = find_code(name);
    if (!code) table.fail(*table.find("findings"), unknown_code_text(name));
    expect.findings.push_back(*code);
  }
  return expect;
}

// TOML drops a line break that comes straight after three quotes.
int first_code_line(const std::string& text, int key_line) {
  for (const TomlStatement& statement : outline_toml(text)) {
    if (statement.line == key_line &&
        (statement.value.starts_with("'''\n") || statement.value.starts_with("\"\"\"\n") ||
         statement.value.starts_with("\"\"\"\\\n"))) {
      return key_line + 1;
    }
  }
  return key_line;
}

constexpr std::string_view top_level_keys =
    "format title source code defines include_dirs as_written params buffer launch program expect";

// In TOML, a key belongs to the header above it, however many blank lines lie between.
void refuse_misplaced_keys(const TableReader& root) {
  for (const std::string_view header : {"params", "buffer", "launch", "program", "expect"}) {
    for (const TomlValue* table : root.tables(header)) {
      for (const TomlValue& item : table->items) {
        if (is_one_of(item.key, "source code defines include_dirs as_written title format") &&
            !(header == "program" && item.key == "source") &&
            (header != "params" || (item.key == "code" && contains(item.text, "\n")))) {
          root.fail(item,
                    fmt::format("`{}` belongs at the top of the file, above the first [section]", item.key));
        }
      }
    }
  }
}

void refuse_repeated_names(const Scenario& scenario) {
  std::set<std::string> names;
  for (const NamedFormula& param : scenario.params) names.insert(param.name);
  for (const BufferSpec& buffer : scenario.buffers) {
    if (!names.insert(buffer.name).second || is_one_of(buffer.name, "block grid"))
      throw UserError({scenario.path, buffer.line},
                      fmt::format("the name `{}` is taken; give this buffer another", buffer.name));
  }
}

}  // namespace

ScenarioFile parse_scenario_alone(const std::string& text, const std::string& path) {
  if (std::ssize(text) > scenario_limit_bytes)
    throw UserError({path, 0}, "this scenario is larger than the limit of 1 MiB");
  const TomlValue document = parse_toml(text, path);
  // Before the keys, since a later format may have others.
  const auto format = std::ranges::find(document.items, "format", &TomlValue::key);
  if (format != document.items.end() && format->text != std::to_string(scenario_format))
    throw UserError(
        {path, format->line},
        fmt::format("this scenario is in format {}, but this version of Stridescope reads format {}",
                    format->text, scenario_format));
  const TableReader root(document, path, "scenario", top_level_keys);
  refuse_misplaced_keys(root);
  root.refuse_both("source", "code");
  for (const std::string_view key : {"source", "code", "buffer", "launch"}) root.refuse_both("program", key);

  Scenario scenario{.path = path,
                    .text = text,
                    .title = root.string("title").value_or(""),
                    .source = root.string("source").value_or(""),
                    .code = root.string("code").value_or(""),
                    .defines = read_named_formulas(root, "defines"),
                    .include_dirs = root.strings("include_dirs"),
                    .as_written = root.boolean("as_written"),
                    .params = read_named_formulas(root, "params")};
  if (const TomlValue* code = root.find("code")) scenario.code_line = first_code_line(text, code->line);
  for (const TomlValue* buffer : root.tables("buffer"))
    scenario.buffers.push_back(read_buffer(*buffer, path));
  for (const TomlValue* launch : root.tables("launch"))
    scenario.launches.push_back(read_launch(*launch, path));
  std::optional<ProgramTable> program;
  if (const TomlValue* table = root.find("program")) program = read_program(*table, path);
  if (const TomlValue* expect = root.find("expect"))
    scenario.expect = read_expectations(*expect, scenario, program.has_value());
  refuse_repeated_names(scenario);
  return {std::move(scenario), std::move(program)};
}

namespace {

ScenarioFile parse_even_if_pasted(const std::string& text, const std::string& path) {
  try {
    return parse_scenario_alone(text, path);
  } catch (const UserError&) {
    const std::string plain = undo_toml_typography(text);
    if (plain == text) throw;
    ScenarioFile file = parse_scenario_alone(plain, path);
    file.scenario.mended = true;
    file.scenario.remarks.push_back(
        fmt::format("Mended in a copy of {}: fences, curly quotes or no-break spaces.", path));
    return file;
  }
}

}  // namespace

ScenarioFile parse_scenario(const std::string& text, const std::string& path) {
  ScenarioFile parsed = parse_even_if_pasted(decode_text(text, path), path);
  Scenario& scenario = parsed.scenario;
  if (scenario.source.empty()) return parsed;
  const std::string file = code_file_name(scenario);
  if (!file_exists(file)) {
    const std::vector<TomlStatement> outline = outline_toml(scenario.text);
    const auto key = std::ranges::find(outline, "source", &TomlStatement::name);
    throw UserError({path, key == outline.end() ? 0 : key->line},
                    fmt::format("the kernel file {} does not exist", file));
  }
  scenario.code = read_text(file);
  return parsed;
}

ScenarioFile read_scenario(const std::string& path) {
  return parse_scenario(read_bytes(path, scenario_limit_bytes), path);
}

}  // namespace stridescope
