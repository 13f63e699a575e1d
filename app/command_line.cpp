#include "app/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "app/commands.h"
#include "app/option_values.h"
#include "gpu/base/files.h"
#include "gpu/base/text.h"

namespace stridescope::app {
namespace {

constexpr const char* general_help =
    R"(INPUT is a scenario (.toml), a capture (.capture), a file of kernels with no main, or
the source files of one program; - is standard input. Arguments after -- go to the program.

Exit status: 0 clean; 1 errors found or an expectation failed; 2 no verdict.)";

using Words = std::vector<std::string>;

// Declares the options of one command. Their values are checked and stored as they are read.
class CommandBuilder {
 public:
  CommandBuilder(CLI::App& command, Options& options) : command_(command), options_(options) {}

  template <class Store>
  CLI::Option* value(const std::string& name, const std::string& placeholder, const std::string& help,
                     const Store& store) {
    return command_
        .add_option_function<std::string>(
            name, [name, store](const std::string& text) { store(name, text); }, help)
        ->type_name(placeholder)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group(group_);
  }

  CLI::Option* text(const std::string& name, const std::string& placeholder, const std::string& help,
                    std::string& target) {
    return value(name, placeholder, help,
                 [&target](const auto& /*name*/, const auto& given) { target = given; });
  }

  template <class Choice>
  void choice(const std::string& name, const std::string& help,
              const std::vector<std::pair<std::string, Choice>>& choices, Choice& target) {
    std::string listed;
    for (const auto& entry : choices) listed += (listed.empty() ? "" : "|") + entry.first;
    value(name, listed, help,
          [&target, choices, listed](const std::string& option, const std::string& given) {
            const auto found = std::ranges::find(choices, given, &std::pair<std::string, Choice>::first);
            if (found == choices.end())
              throw UserError(option + " takes " + listed + ", not `" + given + "`");
            target = found->second;
          });
  }

  // One value each time that it is given.
  template <class Store>
  CLI::Option* repeated(const std::string& name, const std::string& placeholder, const std::string& help,
                        Store store) {
    return command_
        .add_option_function<Words>(
            name, [name, store](const Words& texts) { store(name, texts); }, help)
        ->type_name(placeholder)
        ->allow_extra_args(false)
        ->group(group_);
  }

  CLI::Option* list(const std::string& name, const std::string& placeholder, const std::string& help,
                    Words& target) {
    return repeated(name, placeholder, help,
                    [&target](const auto& /*name*/, const Words& texts) { target = texts; });
  }

  void flag(const std::string& name, const std::string& help, bool& target) {
    command_.add_flag(name, target, help)->group(group_);
  }

  void inputs(const std::string& name, const std::string& help) {
    command_.add_option(name, options_.inputs, help)->type_name("");
  }

  void report_options(std::vector<std::pair<std::string, Format>> more_formats) {
    group_ = "Report";
    more_formats.insert(more_formats.begin(), {{"text", Format::text}, {"json", Format::json}});
    choice("--format", "Text by default", more_formats, options_.format);
    text("-o,--output", "FILE", "Write the report there", options_.output_path);
    choice<ColourChoice>(
        "--color", "Colours and maps; auto is on a terminal only",
        {{"auto", ColourChoice::automatic}, {"always", ColourChoice::always}, {"never", ColourChoice::never}},
        options_.colour);
  }

  void run_options() {
    shape_options();
    compiler_options();
    group_ = "Findings";
    RunOptions& run = options_.run;
    repeated("--allow", "CODE", "Mute a finding",
             [&run](const auto& name, const Words& texts) { run.muting.allowed = read_codes(name, texts); });
    repeated("--deny", "CODE", "Make a note an error",
             [&run](const auto& name, const Words& texts) { run.muting.denied = read_codes(name, texts); });
    value("--kernel", "REGEX", "Check only the launches of these kernels; the others just run",
          [&run](const auto& /*name*/, const auto& given) { run.launches.kernel = KernelPattern(given); });
    value("--launch-skip", "N", "Leave the first N of those unchecked",
          [&run](const auto& name, const auto& given) {
            run.launches.skip = read_count(name, given, 0, INT32_MAX);
          });
    value("--launch-count", "N", "Check no more than N", [&run](const auto& name, const auto& given) {
      run.launches.count = read_count(name, given, 1, INT32_MAX);
    });
    limit_options();
  }

 private:
  void shape_options() {
    group_ = "Shape";
    Options& options = options_;
    const auto shape = [&options]() -> ShapeOverride& {
      auto& chosen = options.run.scenario.shape;
      return chosen ? *chosen : chosen.emplace();
    };
    repeated("--set", "NAME=VALUE", "Override a scenario's parameter",
             [&options](const auto& name, const Words& texts) {
               for (const std::string& given : texts)
                 options.run.scenario.params.push_back(read_setting(name, given));
             });
    repeated("--declare-view", "VIEW", "Say what a pointer stands for, as in 'a[rows][cols] strides lda, 1'",
             [&options](const auto& /*name*/, const Words& texts) { options.run.views = texts; });
    value("--launch", "N", "The launch to reshape, trace or draw, from 0",
          [&options](const auto& name, const auto& given) {
            options.launch = static_cast<size_t>(read_count(name, given, 0, INT32_MAX));
          });
    value("--block", "XxYxZ", "Another block for that launch, such as 16x8",
          [shape](const auto& name, const auto& given) { shape().block = read_dimensions(name, given); });
    value("--grid", "XxYxZ", "Another grid for that launch",
          [shape](const auto& name, const auto& given) { shape().grid = read_dimensions(name, given); });
    value("--align", "BYTES", "What a scenario's automatic pitches round up to",
          [&options](const auto& name, const auto& given) {
            options.run.align_bytes = read_count(name, given, 1, INT32_MAX);
          });
  }

  void compiler_options() {
    group_ = "Compiler";
    CompilerSettings& compiler = options_.run.scenario.compiler;
    list("-D", "NAME[=VALUE]", "Define a macro", compiler.defines);
    list("-I", "DIR", "Look for headers there", compiler.include_dirs);
    list("-L", "DIR", "Look for libraries there", compiler.library_dirs);
    list("-l", "NAME", "Link a host library", compiler.libraries);
    text("--std", "c++NN", "The C++ standard", compiler.standard);
    list("--nvcc-flag", "FLAG", "Pass a flag to nvcc, such as -rdc=true", compiler.nvcc_flags);
    flag("--as-written", "Do not optimise (-G), so that no access is removed or merged", compiler.as_written);
    flag("--sandbox", "Confine the compiler and the host code with bubblewrap, or refuse to run",
         options_.run.scenario.compiler.sandbox);
  }

  void limit_options() {
    group_ = "Engine and limits";
    Limits& limits = options_.limits;
    choice<EngineChoice>(
        "--engine", "auto takes CUDA where it works",
        {{"auto", EngineChoice::automatic}, {"cpu", EngineChoice::cpu}, {"cuda", EngineChoice::cuda}},
        options_.engine);
    value("--timeout", "SECONDS", "For each run; 60 by default",
          [&limits](const auto& name, const auto& given) {
            limits.timeout_seconds = read_seconds(name, given);
          });
    value("--memory", "SIZE", "For buffers and maps, such as 2G; half of the memory by default",
          [&limits](const auto& name, const auto& given) {
            limits.memory_bytes = read_byte_size(name, given);
          });
    value("--jobs", "N", "Threads to use; one a core by default",
          [&limits](const auto& name, const auto& given) {
            limits.jobs = static_cast<int>(read_count(name, given, 1, 1024));
          });
  }

  CLI::App& command_;
  Options& options_;
  std::string group_ = "Options";
};

void declare_check(CommandBuilder builder, Options& options) {
  builder.inputs("INPUT", "What to run");
  builder.text("--save", "FILE", "Write a capture, which opens anywhere with no compiler",
               options.capture_path);
  builder.text("--save-buffers", "DIR",
               "Write what each buffer holds at the end, as NAME.bin, without padding",
               options.buffers_folder);
  builder.flag("--costs", "List sectors and wavefronts for each source line", options.line_costs);
  builder.flag("--fixes", "Try edits too, which runs the input again for each", options.tries_fixes);
  builder.report_options({{"sarif", Format::sarif}, {"junit", Format::junit}, {"html", Format::html}});
  builder.run_options();
}

void declare_fix(CommandBuilder builder, Options& options) {
  builder.inputs("INPUT", "What to mend");
  builder.flag("--apply", "Write the edits into the files", options.applies_fixes);
  builder.report_options({{"sarif", Format::sarif}});
  builder.run_options();
}

void declare_trace(CommandBuilder builder, Options& options) {
  builder.inputs("INPUT", "What to run");
  CLI::Option* thread = builder.value(
      "--thread", "X,Y,Z", "The thread at blockIdx * blockDim + threadIdx",
      [&options](const auto& name, const auto& given) { options.thread = read_coordinates(name, given); });
  builder
      .value("--element", "NAME:X,Y,Z", "An element, or an element-sized piece of padding",
             [&options](const auto& name, const auto& given) { options.element = read_element(name, given); })
      ->excludes(thread);
  builder.flag("--lines", "List the source lines that the thread runs, with its variables",
               options.trace_lines);
  builder.value("--limit", "N", "The most accesses or lines to list; 100000 by default",
                [&options](const auto& name, const auto& given) {
                  options.most_accesses = static_cast<size_t>(read_count(name, given, 1, INT32_MAX));
                });
  builder.report_options({});
  builder.run_options();
}

void declare_render(CommandBuilder builder, Options& options) {
  ui::PictureOptions& picture = options.picture;
  builder.inputs("INPUT", "What to run");
  builder.text("-o,--output", "FILE", "The picture: .png, .svg or an animated .gif", picture.path)
      ->required();
  builder.text("--buffer", "NAME", "Draw this one; by default, all that the launch touched", picture.buffer);
  builder.text("--view", view_choices(), "How memory is laid out", picture.view);
  builder.text("--color-by", "WHAT", colouring_choices(), picture.colour_by);
  builder.value(
      "--size", "WxH", "In pixels; 1280x720 by default",
      [&picture](const std::string& name, const auto& given) {
        constexpr int64_t fewest_pixels = 64;
        constexpr int64_t most_pixels = 8192;
        const Index3 size = read_dimensions(name, given);
        if (size.z != 1 || std::min(size.x, size.y) < fewest_pixels || std::max(size.x, size.y) > most_pixels)
          throw UserError(name + " takes a width and a height from 64 to 8192, such as 1920x1080");
        picture.width_pixels = static_cast<int>(size.x);
        picture.height_pixels = static_cast<int>(size.y);
      });
  builder.flag("--light", "Use the light theme", picture.light);
  builder.flag("--true-scale", "Do not fold untouched padding", picture.true_scale);
  builder.run_options();
}

void declare_test(CommandBuilder builder, Options& options) {
  builder.inputs("PATH", "Scenarios, programs, lessons, and folders to search for them");
  const auto store = [&options](const auto& /*name*/, const Words& paths) {
    // It takes several values, so a scenario that follows it arrives here too.
    for (const std::string& path : paths) {
      Words& list = is_one_of(extension_of(path), ".toml .lesson") ? options.inputs : options.submissions;
      if (std::ranges::count(list, path) == 0) list.push_back(path);
    }
    if (options.submissions.empty())
      throw UserError("--source takes kernel files or programs, not scenarios");
  };
  builder
      .repeated("--source", "FILE", "Run every scenario with each of these in place of its own source", store)
      ->allow_extra_args();
  builder.text("--artifacts", "DIR", "Leave a picture and a capture of each failure there",
               options.artifacts_folder);
  builder.text("--pages", "DIR", "Leave a page for each submission there, and the table as index.html",
               options.pages_folder);
  builder.report_options(
      {{"sarif", Format::sarif}, {"junit", Format::junit}, {"csv", Format::csv}, {"html", Format::html}});
  builder.run_options();
}

void declare_sweep(CommandBuilder builder, Options& options) {
  builder.inputs("INPUT", "What to run");
  const auto store = [&options](const auto& /*name*/, const Words& texts) {
    // It takes several values, so an input that follows it arrives here too.
    for (const std::string& given : texts)
      (given.find('=') != std::string::npos ? options.variations : options.inputs).push_back(given);
  };
  builder
      .repeated("--vary", "NAME=VALUES",
                "Such as width=1..70, align=32,512 or block=8x8,16x1; by default, awkward ones", store)
      ->allow_extra_args();
  builder.report_options({});
  builder.run_options();
}

void declare_export(CommandBuilder builder, Options& options) {
  builder.inputs("PATH", "Lessons, and folders of them; by default, the built-in ones");
  builder.text("-o,--output", "DIR", "Where the pages and their index.html go", options.pages_folder)
      ->required();
  builder.run_options();
}

void declare_commands(CLI::App& app, Options& options) {
  app.name("stridescope");
  app.description(
      "Shows which thread touched which byte of GPU memory, and says what went wrong and why.\n"
      "With no command, it opens the window.");
  app.set_version_flag("--version", "stridescope " STRIDESCOPE_VERSION);
  app.footer(general_help);
  app.get_formatter()->column_width(34);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.require_subcommand(0, 1);
  const auto command = [&](Subcommand which, const char* name, const char* help) {
    CLI::App* added = app.add_subcommand(name, help)->group("Commands");
    added->preparse_callback([&options, which](size_t /*left*/) { options.command = which; });
    return CommandBuilder(*added, options);
  };
  declare_check(command(Subcommand::check, "check", "Run an input and report the findings"), options);
  declare_fix(command(Subcommand::fix, "fix",
                      "Try edits that mend the findings, and print those that work as a diff"),
              options);
  declare_trace(command(Subcommand::trace, "trace", "List the accesses of one thread, or to one element"),
                options);
  declare_render(command(Subcommand::render, "render", "Draw the maps into a picture, with no display"),
                 options);
  declare_test(command(Subcommand::test, "test", "Run scenarios and programs against their expectations"),
               options);
  declare_sweep(
      command(Subcommand::sweep, "sweep", "Try many sizes and shapes, and report the smallest that fails"),
      options);
  declare_export(
      command(Subcommand::export_lessons, "export", "Write lessons as pages that open in any browser"),
      options);
  command(Subcommand::doctor, "doctor", "Say what was found on this machine, and how to mend what is missing")
      .report_options({});
  CommandBuilder window(app, options);
  window.inputs("INPUT", "What to open");
  window.run_options();
}

CommandHelp help_of(const CLI::App& command, const std::string& name) {
  CommandHelp help{.name = name, .summary = command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_positional()) {
      help.operand = option->get_name();
      continue;
    }
    const auto first = [](const Words& names) { return names.empty() ? "" : names.front(); };
    help.options.push_back({.letter = first(option->get_snames()),
                            .word = first(option->get_lnames()),
                            .placeholder = option->get_type_size() == 0 ? "" : option->get_type_name(),
                            .text = option->get_description()});
  }
  return help;
}

// It would otherwise pass for a file to open.
void reject_mistyped_command(const CLI::App& app, const Words& inputs) {
  if (inputs.empty() || file_exists(inputs.front()) || is_folder(inputs.front())) return;
  Words names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (const std::optional<std::string> meant = nearest_word(inputs.front(), names))
    throw UserError("there is no command or file `" + inputs.front() + "`; did you mean `" + *meant + "`?");
}

// A script that asked for JSON gets JSON even if the rest of the line cannot be read.
bool asks_for_json(const Words& words) {
  const Words apart{"--format", "json"};
  return std::ranges::count(words, "--format=json") > 0 || !std::ranges::search(words, apart).empty();
}

}  // namespace

bool read_command_line(std::span<char*> words, Options& options) {
  options.program_name = words.front();
  Words ours(words.begin() + 1, words.end());
  if (const auto divider = std::ranges::find(ours, "--"); divider != ours.end()) {
    options.run.program_arguments.assign(divider + 1, ours.end());
    ours.erase(divider, ours.end());
  }
  if (asks_for_json(ours)) options.format = Format::json;

  CLI::App app;
  declare_commands(app, options);
  try {
    app.parse(Words(ours.rbegin(), ours.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    throw UserError(std::string(error.what()) + "; see --help");
  }
  if (options.command == Subcommand::window) reject_mistyped_command(app, options.inputs);
  if (options.run.scenario.shape) options.run.scenario.shape->launch = options.launch;
  return true;
}

std::vector<std::string> OptionHelp::spellings() const {
  Words all;
  if (!letter.empty()) all.push_back("-" + letter);
  if (!word.empty()) all.push_back("--" + word);
  return all;
}

std::vector<CommandHelp> describe_commands() {
  Options unused;
  CLI::App app;
  declare_commands(app, unused);
  std::vector<CommandHelp> commands{help_of(app, "")};
  for (const CLI::App* command : std::as_const(app).get_subcommands({}))
    commands.push_back(help_of(*command, command->get_name()));
  return commands;
}

}  // namespace stridescope::app
