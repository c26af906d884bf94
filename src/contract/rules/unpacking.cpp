#include "contract/rules/unpacking.h"

#include "base/ranges.h"
#include "contract/rules/events.h"
#include "contract/steps/steps.h"
#include "ingest/options.h"

namespace ingot::contract {
namespace {

using namespace carried;
using sql::aliased;

bool is_load_column(const Field& field) {
  return field.name == ingest::kLoadError || field.name == ingest::kLoadText ||
         field.name == ingest::kFileColumns;
}

void name_link(Flow& flow, const Value& link, const sql::TablePtr& table) {
  QueryPtr rows = sql::select({sql::star()}, table);
  if (Value text = link["query"]) {
    text.scalar = replace_all(text.text(), "{link}", "_link");
    sql::Query query = *query_in(text);
    query.ctes.insert(query.ctes.begin(), {.name = "_link", .query = rows});
    rows = sql::share(std::move(query));
  } else if (link["filter"]) {
    rows = sql::select({sql::star()}, table, expression_in(link["filter"]));
  }
  if (link["columns"])
    rows = sql::select(mapped(link["columns"].texts(),
                              [](const std::string& column) { return sql::name(column); }),
                       sql::subquery(rows, "_link"));
  flow.name_link(link["name"].text(), rows);
}

void start(Flow& flow, const Input& input) {
  const Fields fields = flow.describe(sql::select({sql::star()}, input.rows));
  const auto loaded = [&](const char* name) {
    return std::ranges::count(fields, name, &Field::name) > 0
               ? sql::name(name)
               : sql::cast(sql::null(), Type("VARCHAR"));
  };
  const Fields own = filtered(fields, [](const Field& field) {
    return !is_load_column(field) && !field.name.starts_with("METADATA$") &&
           !field.name.starts_with(kPrefix);
  });
  const ExprPtr row_status =
      sql::case_when({sql::is_null(loaded(ingest::kLoadError)), status_number(RowStatus::Good),
                      status_number(RowStatus::Quarantined)});
  flow.advance(sql::select(
      concatenated(
          names_of(own),
          {aliased(row_status, kRowStatus), aliased(sql::string(""), kFailed),
           aliased(sql::boolean(false), kIsBad),
           aliased(formula("CASE WHEN #1 IS NOT NULL THEN concat('Malformed line: ', #1) END",
                           {loaded(ingest::kLoadError)}),
                   kReasons),
           aliased(sql::cast(input.arrival, Type("BIGINT")), kArrival),
           aliased(sql::cast(input.file, Type("VARCHAR")), kFile),
           aliased(sql::cast(input.line, Type("BIGINT")), kLine),
           aliased(loaded(ingest::kFileColumns), kFileColumns),
           aliased(loaded(ingest::kLoadText), kText)}),
      input.rows));
  for (const auto& field : own) flow.origins[field.name] = field.name;
}

// JSON files are flattened as they are read. This is for the nested columns of other sources.
void flatten(Flow& flow, const Value& which) {
  if (!which || which.scalar == "false") return;
  Assignments values;
  bool is_changed = false;
  for (const auto& column : flow.columns()) {
    const bool is_chosen = same_name(which.scalar, "true") || find_name(which.texts(), column.name);
    const size_t before = values.size();
    if (is_chosen && column.type.name().starts_with("STRUCT(") && !column.type.is_list()) {
      for (const auto& member :
           flow.describe(sql::select({sql::call("unnest", {value_of(column)})}, flow.rows())))
        values.emplace_back(
            column.name + "_" + member.name,
            sql::call("struct_extract", {value_of(column), sql::string(member.name)}));
    }
    for (const auto& field : is_chosen && (column.type.is_json() || column.type.is_text())
                                 ? flow.contract.fields
                                 : std::vector<ModelField>()) {
      if (field.name.starts_with(column.name + "_") && !flow.find(field.name) &&
          !flow.contract.field(column.name))
        values.emplace_back(field.name,
                            member_of(column, {field.name.substr(column.name.size() + 1)}));
    }
    is_changed = is_changed || values.size() > before;
    if (values.size() == before) values.emplace_back(column.name, value_of(column));
  }
  if (is_changed) flow.keep(values);
}

ExprPtr time_written_as(const std::string& format, const ExprPtr& text) {
  const std::map<std::string, const char*> counts{
      {"epoch_seconds", "try(make_timestamp(#1 * 1000000))"},
      {"epoch_millis", "try(make_timestamp(#1 * 1000))"},
      {"epoch_micros", "try(make_timestamp(#1))"},
      {"epoch_nanos", "make_timestamp(#1 // 1000)"}};
  return counts.contains(format)
             ? formula(counts.at(format), {sql::try_cast(text, Type("BIGINT"))})
             : sql::call("try_strptime", {text, sql::string(strptime_format(format))});
}

// Applies implied_decimals and date_formats. A value in another form is left for its cast to check.
void read_spellings(Flow& flow, const Value& options) {
  const auto text_in = [&](const Value& member) {
    const Field column =
        flow.column({.kind = Value::Kind::Scalar, .scalar = member.key, .offset = member.offset});
    return std::pair(column.name, as_text(value_of(column), column.type));
  };
  Assignments values;
  for (const auto& member : options["implied_decimals"].members()) {
    const auto [name, text] = text_in(member);
    const ExprPtr unit = sql::literal(
        member.count() == 0
            ? "1"
            : "0." +
                  std::string(static_cast<size_t>(std::min<int64_t>(member.count(), 18) - 1), '0') +
                  "1");
    values.emplace_back(name,
                        formula("coalesce(CASE WHEN NOT contains(#1, '.') THEN CAST(TRY_CAST(#1 AS "
                                "DECIMAL(19, 0)) * #2 AS VARCHAR) END, #1)",
                                {text, unit}));
  }
  for (const auto& member : options["date_formats"].members()) {
    const auto [name, text] = text_in(member);
    values.emplace_back(name, formula("coalesce(replace(CAST(#2 AS VARCHAR), ' 00:00:00', ''), #1)",
                                      {text, time_written_as(member.text(), text)}));
  }
  flow.set(values);
}

void apply_watermark(Flow& flow, const Value& source) {
  const std::string strategy = source["watermark_strategy"].choice(
      "max_target pipeline_log manifest lookback date_range delta_version");
  if (source["load_mode"].text() != "incremental" || !is_one_of(strategy, "lookback date_range"))
    return;
  const Field column = flow.column(source.need("watermark_field"));
  const auto bound = [&](const char* key) {
    return sql::cast(sql::text_or_null(source[key].text()), Type("DATE"));
  };
  const ExprPtr time = as_time(value_of(column), column.type);
  const std::string lookback = source["lookback"].text("7");
  flow.exclude_rows(
      strategy == "lookback"
          ? formula("#1 < now() - CAST(#2 AS INTERVAL)",
                    {time, sql::string(lookback + (parse_integer(lookback) ? " days" : ""))})
          : formula("CAST(#1 AS DATE) < #2 OR CAST(#1 AS DATE) > #3",
                    {time, bound("from_date"), bound("to_date")}),
      RowStatus::Filtered);
}

void preserve_upstream(Flow& flow, const Value& lineage) {
  const Strings preserved = lineage["preserve_upstream"].texts();
  if (preserved.empty() || !lineage["enabled"].flag(false)) return;
  flow.keep(mapped(flow.columns(), [&](const Field& column) {
    const std::string name = find_name(preserved, column.name)
                                 ? lineage["upstream_prefix"].text("_upstream") +
                                       (column.name.starts_with('_') ? "" : "_") + column.name
                                 : column.name;
    return std::pair(name, value_of(column));
  }));
}

}  // namespace

void unpack(Flow& flow, const Input& input) {
  const Value& source = flow.contract["source"];
  for (const auto& link : flow.contract["links"].list())
    link.blame([&] { name_link(flow, link, input.links.at(link.need("name").text())); });
  flow.has_several_files = input.has_several_files;
  flow.has_order = input.has_order;
  source.blame([&] {
    start(flow, input);
    flow.delete_values = source["cdc_delete_values"].texts();
    if (!flow.delete_values.empty()) source.need("cdc_op_field");
    open_events(flow, input);
    flatten(flow, source["flatten_nested"]);
    read_spellings(flow, source["options"]);
    if (input.is_untracked) apply_watermark(flow, source);
    // A database has run the query already.
    if (source["query"] && !same_name(source["type"].text(), "database"))
      run_sql(flow, source["query"]);
  });
  preserve_upstream(flow, flow.contract["lineage"]);
}

}  // namespace ingot::contract
