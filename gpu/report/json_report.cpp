#include <cmath>

#include "gpu/base/transformed.h"
#include "gpu/debugger/queries/costs.h"
#include "gpu/model/shape_text.h"
#include "gpu/report/json_writer.h"
#include "gpu/report/reports.h"

namespace stridescope {
namespace {

constexpr int json_format = 1;

std::string_view engine_name(EngineKind engine) { return engine == EngineKind::cpu ? "cpu" : "cuda"; }

Json triple_json(Index3 value) { return Json::array({value.x, value.y, value.z}); }

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

template <class Items, class ToJson>
Json list_json(const Items& items, const ToJson& to_json) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(to_json(item));
  return list;
}

Json buffer_json(const Buffer& buffer) {
  if (!is_shown(buffer)) return {};
  const Layout& layout = buffer.layout;
  return {{"name", buffer.name},
          {"element_bytes", layout.element_bytes},
          {"extent", triple_json(layout.extent)},
          {"pitch", layout.pitch_bytes()},
          {"bytes", buffer.size_bytes},
          {"type", text_or_null(buffer.type.name)}};
}

void add_transactions(Json& object, Space space, int64_t transactions, int64_t ideal) {
  object[space == Space::shared ? "wavefronts" : "sectors"] = transactions;
  object[space == Space::shared ? "ideal_wavefronts" : "ideal_sectors"] = ideal;
}

Json site_json(const LaunchRecord& record, const SiteCounts& counts) {
  const Site& site = record.kernel->site(counts.site);
  const SourceLine where = innermost(site.path);
  Json object{{"file", where.file},         {"line", where.line},       {"space", name_of(counts.space)},
              {"op", name_of(site.op)},     {"bytes", site.size_bytes}, {"accesses", counts.accesses},
              {"requests", counts.requests}};
  add_transactions(object, counts.space, counts.transactions, counts.ideal_transactions);
  return object;
}

Json cost_json(Json object, const Cost& cost) {
  object["requests"] = cost.global.requests + cost.shared.requests;
  add_transactions(object, Space::global, cost.global.transactions, cost.global.ideal_transactions);
  add_transactions(object, Space::shared, cost.shared.transactions, cost.shared.ideal_transactions);
  return object;
}

Json view_json(const ArrayView& view) {
  return {{"offset", view.offset_bytes},
          {"extent", transformed(view.axes, &ViewAxis::extent)},
          {"strides", transformed(view.axes, &ViewAxis::stride_bytes)},
          {"declared", view.is_declared}};
}

Json launch_json(const Run& run, const LaunchSummary& launch) {
  const LaunchRecord& record = launch.record;
  const auto touched_json = [&](const TouchedBuffer& touched) {
    return Json{{"buffer", run.buffer(touched.buffer).name},
                {"read", touched.elements.read},
                {"written", touched.elements.written},
                {"view", view_json(touched.view)}};
  };
  const auto line_json = [](const LineCost& line) {
    return cost_json({{"file", line.where.file}, {"line", line.where.line}}, line.cost);
  };
  return {{"kernel", record.kernel->display_name},
          {"grid", triple_json(record.shape.grid)},
          {"block", triple_json(record.shape.block)},
          {"shared", record.shape.shared_bytes},
          {"ran", launch.ran},
          {"milliseconds", to_thousandths(launch.milliseconds)},
          {"touched", list_json(launch.touched, touched_json)},
          {"sites", list_json(counts_by_instruction(record),
                              [&](const SiteCounts& counts) { return site_json(record, counts); })},
          {"lines", list_json(line_costs(record), line_json)},
          {"total", cost_json(Json::object(), total_cost(record))}};
}

Json finding_json(const Finding& finding) {
  const auto related_json = [](const RelatedLine& related) {
    return Json{{"file", related.where.file}, {"line", related.where.line}, {"role", related.role}};
  };
  const std::optional<ThreadPlace>& first = finding.first_thread;
  return {{"code", name_of(finding.code)},
          {"severity", name_of(finding.severity)},
          {"cause", finding.cause ? Json(name_of(*finding.cause)) : Json()},
          {"follows", finding.follows ? Json(*finding.follows) : Json()},
          {"file", finding.where.file},
          {"line", finding.where.line},
          {"related", list_json(finding.related, related_json)},
          {"buffer", text_or_null(finding.buffer)},
          {"count", finding.count},
          {"block", first ? triple_json(first->block) : Json()},
          {"thread", first ? triple_json(first->thread) : Json()},
          {"offset", finding.offset_bytes ? Json(*finding.offset_bytes) : Json()},
          {"message", finding.message},
          {"first", finding.first},
          {"explanation", finding.explanation},
          {"hint", finding.hint}};
}

Json fix_json(const Fix& fix) {
  const auto edit_json = [](const SourceEdit& edit) {
    return Json{{"file", edit.file},
                {"line", edit.line},
                {"column", edit.column},
                {"end_line", edit.end_line},
                {"end_column", edit.end_column},
                {"text", edit.text}};
  };
  return {{"summary", fix.summary},
          {"tried", fix.tried},
          {"applies", fix.is_applied},
          {"edits", list_json(fix.edits, edit_json)}};
}

void put_findings(JsonWriter& writer, const Run& run, bool with_fixes = false) {
  writer.put_list("findings", run.findings, [&](const Finding& finding) {
    const auto launch = finding.step ? launch_at(run, *finding.step) : nullptr;
    Json object = finding_json(finding);
    object["launch"] = launch != nullptr ? Json(launch->number) : Json();
    if (with_fixes) object["fixes"] = list_json(finding.fixes, fix_json);
    return object;
  });
}

Json problem_json(const UserError& problem) {
  return {{"file", problem.where().file}, {"line", problem.where().line}, {"message", problem.what()}};
}

Json unchecked_json(const Unchecked& part) {
  return {{"what", part.what}, {"why", part.why}, {"file", part.where.file}, {"line", part.where.line}};
}

void put_heading(JsonWriter& writer, const Json& engine, Verdict verdict) {
  writer.put("format", json_format);
  writer.put("engine", engine);
  writer.put("verdict", name_of(verdict));
}

Json swept_value_json(const std::string& name, const std::string& value) {
  if (name == "block" || name == "grid") return triple_json(parse_dimensions(value).value_or(Index3{}));
  Json number = Json::parse(value, nullptr, false);
  return number.is_number() ? number : Json(value);
}

// Text where JSON has no number for it.
Json value_json(const VariableValue& variable) {
  return std::visit(
      [&]<class Number>(Number number) -> Json {
        if constexpr (std::is_arithmetic_v<Number>) {
          if (std::isfinite(static_cast<double>(number))) return number;
        }
        return variable.text;
      },
      variable.number);
}

}  // namespace

void write_json_report(Output& output, const Run& run, const Repair* repair) {
  JsonWriter writer(output);
  put_heading(writer, engine_name(run.engine), run.verdict);
  if (run.program) {
    writer.put("program", {{"exit", run.program->exit_status},
                           {"stdout", run.program->standard_output},
                           {"stderr", run.program->standard_error}});
  } else if (!run.printed.empty()) {
    writer.put("printed", run.printed);
  }
  writer.put("remarks", run.remarks);
  writer.put_list("buffers", run.buffers, buffer_json);
  writer.put_list("launches", run.launches,
                  [&](const LaunchSummary& launch) { return launch_json(run, launch); });
  put_findings(writer, run, repair != nullptr);
  if (repair != nullptr) writer.put("verdict_after_fixes", name_of(repair->after->verdict));
  writer.put_list("unchecked", run.unchecked, unchecked_json);
  writer.close();
}

void write_json_problem(Output& output, const UserError& problem, EngineChoice engine) {
  JsonWriter writer(output);
  const Json named = engine_name(engine == EngineChoice::cuda ? EngineKind::cuda : EngineKind::cpu);
  put_heading(writer, engine == EngineChoice::automatic ? Json() : named, Verdict::none);
  writer.put("error", problem_json(problem));
  for (const char* key : {"buffers", "launches", "findings", "unchecked"}) writer.put(key, Json::array());
  writer.close();
}

void write_json_trace(Output& output, const Run& run, const Trace& trace) {
  JsonWriter writer(output);
  put_heading(writer, engine_name(run.engine), run.verdict);
  writer.put("cut_short", trace.cut_short);
  writer.put_list("accesses", trace.accesses, [&](const TracedAccess& traced) {
    const SourceLine where = innermost(traced.path);
    return Json{{"block", triple_json(traced.place.block)},
                {"thread", triple_json(traced.place.thread)},
                {"op", name_of(traced.op)},
                {"file", where.file},
                {"line", where.line},
                {"space", name_of(traced.access.target.space)},
                {"buffer", text_or_null(traced.target_name)},
                {"offset", traced.access.offset_bytes},
                {"bytes", traced.size_bytes},
                {"element", triple_json(traced.location.element)},
                {"region", name_of(traced.location.region)},
                {"moved", traced.is_moved},
                {"fault", text_or_null(name_of(traced.access.fault))},
                {"value", text_or_null(value_text(traced))}};
  });
  writer.close();
}

void write_json_lines(Output& output, const Run& run, const LineTrace& trace) {
  JsonWriter writer(output);
  put_heading(writer, engine_name(run.engine), run.verdict);
  writer.put("cut_short", trace.cut_short);
  writer.put_list("lines", trace.lines, [](const TracedLine& line) {
    Json variables = Json::object();
    for (const VariableValue& variable : line.variables) variables[variable.name] = value_json(variable);
    return Json{{"file", line.visit.where.file},
                {"line", line.visit.where.line},
                {"depth", line.depth},
                {"variables", variables},
                {"fault", line.fault ? Json(name_of(line.fault->access.fault)) : Json()}};
  });
  writer.close();
}

void write_json_results(Output& output, const std::vector<TestResult>& results) {
  JsonWriter writer(output);
  const OutcomeCounts counts = count_outcomes(results);
  writer.put("format", json_format);
  writer.put("passed", counts.passed);
  writer.put("failed", counts.failed);
  writer.put("no_verdict", counts.undecided);
  writer.put_list("tests", results, [](const TestResult& result) {
    return Json{{"name", result.name},
                {"source", text_or_null(result.submission)},
                {"outcome", outcome_word(result.verdict)},
                {"seconds", to_thousandths(result.seconds)},
                {"failures", result.failures},
                {"mended", result.mended},
                {"unchecked", list_json(result.unchecked, unchecked_json)},
                {"error", result.problem ? problem_json(*result.problem) : Json()},
                {"findings", list_json(result.findings, finding_json)}};
  });
  writer.close();
}

void write_json_sweep(Output& output, const SweepResult& result, const std::string& command) {
  Json values;
  for (size_t axis = 0; result.shown && axis < result.axes.size(); ++axis)
    values[result.axes[axis].name] = swept_value_json(result.axes[axis].name, result.shown->values[axis]);
  JsonWriter writer(output);
  writer.put("format", json_format);
  writer.put("verdict", name_of(result.verdict));
  writer.put("tried", result.tried);
  writer.put("failed", result.failed);
  writer.put("no_verdict", result.undecided);
  writer.put("smallest", result.failed > 0 ? values : Json());
  writer.put("command", result.shown ? Json(command) : Json());
  if (result.shown && result.shown->problem) writer.put("error", problem_json(*result.shown->problem));
  const Run no_run;
  put_findings(writer, result.shown && result.shown->run ? *result.shown->run : no_run);
  writer.close();
}

void write_json_setup(Output& output, const std::vector<SetupCheck>& checks) {
  JsonWriter writer(output);
  writer.put("format", json_format);
  writer.put_list("checks", checks, [](const SetupCheck& check) {
    return Json{{"name", check.subject}, {"usable", check.usable}, {"detail", check.detail}};
  });
  writer.close();
}

}  // namespace stridescope
