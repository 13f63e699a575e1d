// What the command line asks for, with every value checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu/debugger/debugger.h"
#include "gpu/report/output.h"
#include "ui/picture/render_picture.h"

namespace stridescope::app {

enum class Subcommand : uint8_t { window, check, fix, trace, render, test, sweep, export_lessons, doctor };

enum class Format : uint8_t { text, json, sarif, junit, csv, html };

struct ElementChoice {
  std::string buffer;
  Index3 element;
};

struct Options {
  std::string program_name;  // As it was typed, for the commands that reports suggest.
  Subcommand command = Subcommand::window;
  std::vector<std::string> inputs;
  EngineChoice engine = EngineChoice::automatic;
  Limits limits;
  RunOptions run;
  size_t launch = 0;

  Format format = Format::text;
  ColourChoice colour = ColourChoice::automatic;
  std::string output_path;  // Empty is standard output.

  std::string capture_path;  // check
  std::string buffers_folder;
  bool line_costs = false;
  bool tries_fixes = false;

  bool applies_fixes = false;  // fix

  std::optional<Index3> thread;  // trace
  std::optional<ElementChoice> element;
  bool trace_lines = false;
  size_t most_accesses = 100'000;

  ui::PictureOptions picture;  // render

  std::vector<std::string> submissions;  // test
  std::string artifacts_folder;
  std::string pages_folder;  // Also of export.

  std::vector<std::string> variations;  // sweep: "NAME=VALUES"
};

}  // namespace stridescope::app
