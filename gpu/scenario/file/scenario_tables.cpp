#include "gpu/scenario/file/scenario_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "gpu/base/text.h"
#include "gpu/base/transformed.h"
#include "gpu/source/expression/expression.h"

namespace stridescope {
namespace {

bool is_control_character(char c) {
  return (static_cast<unsigned char>(c) < 0x20 && c != '\t' && c != '\n') || c == 0x7F;
}

std::string toml_string(const std::string& text) {
  const bool many_lines = contains(text, "\n");
  if (many_lines && !contains(text, "'''") && std::ranges::none_of(text, is_control_character))
    return "'''\n" + text + "'''";
  std::string escaped;
  for (const char c : text) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += is_control_character(c) ? fmt::format("\\u{:04X}", static_cast<int>(c)) : std::string(1, c);
  }
  const std::string quotes(many_lines ? 3 : 1, '"');
  return quotes + (many_lines ? "\n" : "") + escaped + quotes;
}

// Bare only where it would be read back as the same text.
std::string toml_formula(const Formula& formula) {
  const std::string text(trimmed(formula.text));
  double number = 0;
  int64_t integer = 0;
  std::from_chars(text.data(), std::to_address(text.end()), number);
  std::from_chars(text.data(), std::to_address(text.end()), integer);
  const bool bare = is_one_of(text, "true false") || text == std::to_string(integer) ||
                    text == Value::of_double(number).text();
  return bare ? text : toml_string(text);
}

template <class Item, class Render>
std::string toml_list(const std::vector<Item>& items, Render render) {
  return "[" + join(transformed(items, render), ", ") + "]";
}

std::string toml_argument(const ArgumentSpec& argument) {
  return argument.is_list ? toml_list(argument.fields, toml_argument) : toml_formula(argument.value);
}

struct TableWriter {
  ScenarioTable table;

  void raw(const std::string& key, std::string value) { table.entries.emplace_back(key, std::move(value)); }
  void text(const std::string& key, const std::string& value) {
    if (!value.empty()) raw(key, toml_string(value));
  }
  void optional_text(const std::string& key, const std::optional<std::string>& value) {
    if (value) raw(key, toml_string(*value));
  }
  void texts(const std::string& key, const std::vector<std::string>& values) {
    if (!values.empty()) raw(key, toml_list(values, toml_string));
  }
  void formula(const std::string& key, const std::optional<Formula>& value) {
    if (value) raw(key, toml_formula(*value));
  }
  void formulas(const std::string& key, const std::vector<Formula>& values) {
    if (!values.empty()) raw(key, toml_list(values, toml_formula));
  }
};

ScenarioTable top_table(const Scenario& scenario) {
  TableWriter out;
  out.raw("format", "1");
  out.text("title", scenario.title);
  out.text("source", scenario.source);
  out.texts("include_dirs", scenario.include_dirs);
  if (scenario.as_written) out.raw("as_written", "true");
  if (scenario.source.empty()) out.text("code", scenario.code);
  return out.table;
}

ScenarioTable formula_table(const std::string& name, const std::vector<NamedFormula>& formulas) {
  TableWriter out{{name}};
  for (const NamedFormula& formula : formulas) out.formula(formula.name, formula.value);
  return out.table;
}

ScenarioTable texture_table(const TextureSpec& texture) {
  TableWriter out;
  if (texture.address.size() == 1) {
    out.text("address", texture.address.front());
  } else {
    out.texts("address", texture.address);
  }
  out.text("filter", texture.filters ? "linear" : "");
  if (texture.normalised) out.raw("normalized", "true");
  out.text("read", texture.reads_floats ? "float" : "");
  out.formulas("extent", texture.extent);
  out.formula("pitch", texture.pitch);
  return out.table;
}

ScenarioTable buffer_table(const BufferSpec& buffer) {
  TableWriter out{{"buffer", true, buffer.line}};
  out.text("name", buffer.name);
  out.text("symbol", buffer.symbol);
  if (!buffer.type.text.empty()) out.formula("type", buffer.type);
  out.formulas("extent", buffer.extent);
  out.formula("pitch", buffer.pitch);
  out.formula("align", buffer.align);
  out.formula("fill", buffer.fill);
  out.text("fill_file", buffer.fill_file);
  out.text("upload", buffer.upload_flat ? "flat" : "");
  out.formula("output", buffer.output);
  out.formula("value", buffer.value);
  out.text("value_file", buffer.value_file);
  out.formula("tolerance", buffer.tolerance);
  out.text("download", buffer.download_flat ? "flat" : "");
  if (buffer.texture) out.raw("texture", inline_table(texture_table(*buffer.texture)));
  return out.table;
}

ScenarioTable launch_table(const LaunchSpec& launch) {
  TableWriter out{{"launch", true, launch.line}};
  out.text("kernel", launch.kernel);
  out.formulas("block", launch.block);
  out.raw("grid", launch.cover.empty() ? toml_list(launch.grid, toml_formula)
                                       : toml_string("cover(" + launch.cover + ")"));
  out.formula("shared", launch.shared);
  if (launch.shared_opt_in) out.raw("shared_opt_in", "true");
  if (!launch.args.empty()) out.raw("args", toml_list(launch.args, toml_argument));
  if (!launch.views.empty()) out.formulas("views", launch.views);
  if (!launch.names.empty()) out.raw("names", toml_list(launch.names, toml_string));
  return out.table;
}

ScenarioTable program_table(const ProgramTable& program) {
  TableWriter out{{"program"}};
  out.texts("sources", program.sources);
  out.texts("args", program.args);
  out.optional_text("stdin", program.standard_input);
  out.texts("libraries", program.libraries);
  out.texts("library_dirs", program.library_dirs);
  out.texts("nvcc_flags", program.nvcc_flags);
  return out.table;
}

ScenarioTable expect_table(const Expectations& expect) {
  TableWriter out{{"expect"}};
  if (!expect.findings.empty())
    out.raw("findings",
            toml_list(expect.findings, [](Code code) { return toml_string(std::string(name_of(code))); }));
  out.optional_text("stdout", expect.standard_output);
  out.optional_text("stdout_contains", expect.standard_output_contains);
  if (expect.exit_status) out.raw("exit", std::to_string(*expect.exit_status));
  if (!expect.max_writes.empty()) out.raw("max_writes", inline_table(formula_table("", expect.max_writes)));
  out.formula("min_launches", expect.min_launches);
  out.formulas("max_sectors", expect.max_sectors);
  out.formulas("max_bank_conflicts", expect.max_bank_conflicts);
  return out.table;
}

}  // namespace

std::string inline_table(const ScenarioTable& table) {
  const auto members =
      transformed(table.entries, [](const auto& entry) { return entry.first + " = " + entry.second; });
  return "{" + join(members, ", ") + "}";
}

std::vector<ScenarioTable> tables_of(const ScenarioFile& file) {
  const Scenario& scenario = file.scenario;
  std::vector<ScenarioTable> tables{top_table(scenario), formula_table("defines", scenario.defines),
                                    formula_table("params", scenario.params)};
  for (const BufferSpec& buffer : scenario.buffers) tables.push_back(buffer_table(buffer));
  for (const LaunchSpec& launch : scenario.launches) tables.push_back(launch_table(launch));
  if (file.program) tables.push_back(program_table(*file.program));
  tables.push_back(expect_table(scenario.expect));
  std::erase_if(tables, [](const ScenarioTable& table) { return table.entries.empty(); });
  return tables;
}

}  // namespace stridescope
