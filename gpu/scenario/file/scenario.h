// A scenario as its file states it, with the expressions not yet worked out. The window edits these values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/model/expectations.h"
#include "gpu/model/layout.h"

namespace stridescope {

// How a buffer is sampled where it is passed as a texture object.
struct TextureSpec {
  std::vector<std::string> address;  // One mode for all axes, or one for each.
  bool filters = false;
  bool normalised = false;
  bool reads_floats = false;
  std::vector<Formula> extent;  // Where these are left out, they are the buffer's.
  std::optional<Formula> pitch;
};

// In the order of AddressMode.
inline constexpr std::string_view address_mode_names = "wrap clamp mirror border";

struct BufferSpec {
  std::string name;
  Formula type;                 // A type's name, or a size in bytes. Empty where a file or a symbol gives it.
  std::vector<Formula> extent;  // Empty where a file or a symbol gives it.
  std::optional<Formula> pitch;  // "auto", "dense" or bytes.
  std::optional<Formula> align;
  std::optional<Formula> fill;
  std::optional<Formula> output;  // "true", "false" or a condition.
  std::optional<Formula> value;
  std::optional<Formula> tolerance;
  std::string fill_file;
  std::string value_file;
  std::string symbol;
  bool upload_flat = false;
  bool download_flat = false;
  int line = 0;
  std::optional<TextureSpec> texture;

  // Whether `align` decides its pitch.
  [[nodiscard]] bool has_automatic_pitch() const {
    return pitch ? pitch->text == "auto" : extent.size() != 1 && symbol.empty();
  }
};

// A value, or the fields of a struct.
struct ArgumentSpec {
  Formula value;
  std::vector<ArgumentSpec> fields;
  bool is_list = false;
};

struct LaunchSpec {
  std::string kernel;
  std::vector<Formula> block;
  std::vector<Formula> grid;  // Empty where `cover` names a buffer.
  std::string cover;
  std::optional<Formula> shared;
  std::vector<ArgumentSpec> args;
  int line = 0;
  int kernel_line = 0;
  bool shared_opt_in = false;  // To more than 48 KiB.
  std::vector<Formula> views;
  std::vector<std::string> names;  // Of the parameters, for PTX, which has none.
};

// Another block or grid for one launch. Whatever depends on them, such as cover(), follows.
struct ShapeOverride {
  size_t launch = 0;
  std::optional<Index3> block;
  std::optional<Index3> grid;
};

struct Scenario {
  std::string path;  // Of its file, which other paths are relative to.
  std::string text;  // As it was read, so that saving keeps the comments.
  std::string title;
  std::string source;  // The kernel file; empty where the code stands in the scenario.
  std::string code;    // The kernel's text, from either place.
  int code_line = 1;   // The line, in its own file, that `code` starts on.
  std::vector<NamedFormula> defines;
  std::vector<std::string> include_dirs;
  bool as_written = false;
  std::vector<NamedFormula> params;
  std::vector<BufferSpec> buffers;
  std::vector<LaunchSpec> launches;

  Expectations expect;
  bool is_guessed = false;
  bool mended = false;               // `text` is the file's with its typography undone.
  std::vector<std::string> remarks;  // What was guessed. ScenarioPlayer passes them on.
};

struct ProgramTable {
  std::vector<std::string> sources;
  std::vector<std::string> args;
  std::optional<std::string> standard_input;
  std::vector<std::string> libraries;
  std::vector<std::string> library_dirs;
  std::vector<std::string> nvcc_flags;
};

// With a [program], the file describes that program's run, and `scenario` has no code, buffers or launches.
struct ScenarioFile {
  Scenario scenario;
  std::optional<ProgramTable> program;
};

// The file name that findings give for the lines of `code`.
std::string code_file_name(const Scenario& scenario);
// `code`, with blank lines for the part of the scenario above it.
std::string code_on_its_lines(const Scenario& scenario);

// Gives each buffer whose pitch is automatic that `align`.
void realign(Scenario& scenario, int64_t align_bytes);

// These throw UserError with the line and the cause.
ScenarioFile read_scenario(const std::string& path);
ScenarioFile parse_scenario(const std::string& text, const std::string& path);

// What save_scenario would write: `text`, changed only where the values differ from it.
std::string scenario_text(const ScenarioFile& file);
// Writes the scenario and its kernel file, each atomically.
void save_scenario(const ScenarioFile& file, const std::string& path);

}  // namespace stridescope
