#include "contract/steps/flow.h"

#include <set>
#include <utility>

#include "base/ranges.h"
#include "contract/steps/steps.h"
#include "files/formats/header.h"
#include "query/dependencies.h"
#include "sql/functions.h"
#include "sql/rewrite.h"

namespace ingot::contract {
namespace {

using namespace carried;
using sql::aliased;
using sql::string;

std::string mark_of(size_t check) { return "[" + std::to_string(check) + "]"; }

ExprPtr typed_null(const Type& type) { return sql::cast(sql::null(), type.storable()); }

Check cast_check(const ModelField& field) {
  const std::string fault = field.type.is_decimal()
                                ? " exceeds " + field.type_name + " or is not a number"
                                : " cannot be cast to " + field.type_name;
  return {field.name + "_type", "Type Mismatch: " + field.name + fault, "schema"};
}

}  // namespace

ExprPtr status_number(RowStatus row_status) { return sql::integer(static_cast<int>(row_status)); }

ExprPtr has_status(RowStatus row_status) {
  return sql::equal(sql::name(kRowStatus), status_number(row_status));
}

std::string rule_failed(const std::string& rule, const std::string& test) {
  return "Rule failed: " + rule + " (" + test + ")";
}

ExprPtr has_failed(size_t check) {
  return sql::call("contains", {sql::name(kFailed), string(mark_of(check))});
}

ExprPtr list_entry(const std::string& column) { return string("|" + lower(column) + "|"); }

ExprPtr lists(const char* list, const std::string& column) {
  return holds(sql::call("contains", {sql::name(list), list_entry(column)}));
}

bool may_be_unchanged(const Type& type) {
  return !type.is_known() || type.is_text() || type.is_list() || type.name() == "BLOB";
}

ExprPtr member_of(const Field& column, const Strings& path, const char* function) {
  std::string pointer;
  for (const auto& key : path) pointer += "/" + replace_all(replace_all(key, "~", "~0"), "/", "~1");
  return sql::call(
      function,
      {column.type.is_json() ? value_of(column)
                             : sql::try_cast(as_text(value_of(column), column.type), Type("JSON")),
       string(pointer)});
}

sql::Ordering latest_first() {
  return descending({sql::name(kArrival), sql::name(kFile), sql::name(kLine)});
}

Fields Flow::all_columns() const { return concatenated(columns_, carried_); }

const Field* Flow::find(const std::string& name) const {
  auto found = std::ranges::find_if(
      columns_, [&](const Field& field) { return same_name(field.name, name); });
  if (found == columns_.end())
    found = std::ranges::find(columns_, files::loose_key(name),
                              [](const Field& field) { return files::loose_key(field.name); });
  return found == columns_.end() ? nullptr : &*found;
}

const Field* Flow::find_carried(const std::string& name) const {
  const auto found = std::ranges::find_if(
      carried_, [&](const Field& field) { return same_name(field.name, name); });
  return found == carried_.end() ? nullptr : &*found;
}

Field Flow::column(const Value& name) const {
  if (const Field* found = find(name.text())) return *found;
  const Strings names = mapped(columns_, std::mem_fn(&Field::name));
  const std::string nearest = did_you_mean(name.text(), names);
  throw name.error(fmt::format("there is no column {} at this step", name.text()),
                   nearest.empty() ? "The columns are " + join(names, ", ") + "." : nearest);
}

ExprPtr Flow::typed(const Field& column) const {
  const ModelField* declared = declared_as(contract, column.name);
  return declared ? lenient_cast(value_of(column), column.type, declared->type) : value_of(column);
}

sql::TablePtr Flow::rows() const { return sql::table({steps_.back().name}, kSource); }

QueryPtr Flow::good_rows(const Fields& fields) const {
  return sql::select(names_of(fields), rows(), has_status(RowStatus::Good));
}

sql::TablePtr Flow::good_source() const { return sql::subquery(good_rows(all_columns()), kSource); }

QueryPtr Flow::over_source(const QueryPtr& query, const QueryPtr& source) const {
  const auto references = query::references_in(query);
  sql::Query result = *query;
  for (const auto& name :
       std::set<std::string>{kSource, lower(contract["dataset"].text(kSource))}) {
    if (std::ranges::any_of(references, [&](const query::Reference& reference) {
          return reference.like == catalog::Kind::Table &&
                 same_name(join(reference.name, "."), name);
        }))
      result.ctes.insert(result.ctes.begin(), {.name = name, .query = source});
  }
  return sql::share(std::move(result));
}

QueryPtr Flow::whole(const QueryPtr& last) const {
  sql::Query query = *sql::select({sql::star()}, sql::subquery(last, "_last"));
  query.ctes = steps_;
  return sql::share(std::move(query));
}

bool Flow::binds(const QueryPtr& query) const {
  try {
    describe(over_source(query, good_rows(columns_)));
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    return false;
  }
}

void Flow::name_link(const std::string& name, const QueryPtr& rows) {
  describe(rows);
  steps_.push_back({.name = name, .query = rows});
}

void Flow::advance(const QueryPtr& query) {
  const Fields fields = describe(query);
  columns_ = filtered(fields, [](const Field& field) { return !field.name.starts_with(kPrefix); });
  carried_ = filtered(fields, [](const Field& field) { return field.name.starts_with(kPrefix); });
  steps_.push_back({.name = "_step_" + std::to_string(steps_.size() + 1), .query = query});
}

// Partitions each window by status, so that excluded rows do not affect the good ones.
ExprPtr Flow::among_good_rows(const ExprPtr& value) const {
  return sql::substitute(value, [](const ExprPtr& node) -> ExprPtr {
    if (!sql::is_window(*node) ||
        std::ranges::any_of(node->window->partition, [](const ExprPtr& key) {
          return sql::mentions(
              key, [](const sql::Expr& part) { return contains(part.path, kRowStatus); });
        }))
      return nullptr;
    sql::WindowSpec window = *node->window;
    window.partition.push_back(has_status(RowStatus::Good));
    return sql::over(node, window);
  });
}

void Flow::set(const Assignments& values, const sql::TablePtr& from) {
  if (values.empty()) return;
  Exprs items = mapped(all_columns(),
                       [](const Field& field) { return aliased(value_of(field), field.name); });
  for (const auto& [name, value] : values) {
    const auto present = std::ranges::find_if(
        items, [&, &wanted = name](const ExprPtr& item) { return same_name(item->alias, wanted); });
    (present == items.end() ? items.emplace_back() : *present) =
        aliased(among_good_rows(value), name);
  }
  advance(over_source(sql::select(items, from ? from : rows()), good_rows(columns_)));
}

void Flow::keep(const Assignments& values) {
  Exprs items;
  std::map<std::string, std::string> kept;
  for (const auto& [name, value] : values) {
    items.push_back(aliased(value, name));
    const std::string before = value->kind == sql::ExprKind::Name ? value->path.back() : name;
    if (origins.contains(before)) kept[name] = origins.at(before);
    if (find_carried(kRaw + before)) items.push_back(aliased(value_of(kRaw + before), kRaw + name));
  }
  origins = kept;
  advance(sql::select(concatenated(items, names_of(filtered(carried_,
                                                            [](const Field& field) {
                                                              return !field.name.starts_with(kRaw);
                                                            }))),
                      rows()));
}

void Flow::drop(const std::string& column) {
  keep(mapped(filtered(columns_, [&](const Field& field) { return field.name != column; }),
              [](const Field& field) { return std::pair(field.name, value_of(field)); }));
}

void Flow::exclude_rows(const ExprPtr& condition, RowStatus row_status, const sql::TablePtr& from) {
  set({{kRowStatus,
        sql::case_when({sql::negation(has_status(RowStatus::Good)), sql::name(kRowStatus),
                        condition, status_number(row_status), sql::name(kRowStatus)})}},
      from);
}

void Flow::check(const std::vector<std::pair<Check, ExprPtr>>& tests) {
  if (tests.empty()) return;
  Assignments verdicts;
  Exprs marks{sql::name(kFailed)};
  Exprs rejections{sql::name(kIsBad)};
  for (const auto& [check, passes] : tests) {
    const ExprPtr fails =
        sql::name(verdicts
                      .emplace_back(kPrefix + ("fails_" + std::to_string(checks.size())),
                                    sql::case_when({has_status(RowStatus::Good),
                                                    sql::negation(passes), sql::boolean(false)}))
                      .first);
    marks.push_back(sql::case_when({fails, string(mark_of(checks.size())), sql::null()}));
    if (check.severity == "error") rejections.push_back(fails);
    checks.push_back(check);
  }
  const Fields before = carried_;
  set(verdicts);
  carried_ = before;
  const ExprPtr fails_any =
      sql::any_of(mapped(verdicts, [](const auto& verdict) { return sql::name(verdict.first); }));
  set({{kFailed, sql::case_when({fails_any, sql::call("concat", marks), sql::name(kFailed)})},
       {kIsBad, sql::any_of(rejections)}});
  may_be_bad_ = true;
}

void Flow::cast(const std::vector<ModelField>& fields) {
  Assignments values;
  std::vector<std::pair<Check, ExprPtr>> tests;
  for (const auto& field : fields) {
    const Field* column = find(field.name);
    if (!column || !field.type.is_known() || column->type == field.type) continue;
    values.emplace_back(column->name, lenient_cast(value_of(*column), column->type, field.type));
    if (!find_carried(kRaw + column->name))
      values.emplace_back(kRaw + column->name, value_of(*column));
    if (field.type.is_text()) continue;
    const std::string had_value = kPrefix + ("had_" + column->name);
    values.emplace_back(had_value, sql::is_not_null(as_text(
                                       value_of(*column),
                                       column->type.is_json() ? column->type : Type("VARCHAR"))));
    tests.emplace_back(cast_check(field), sql::any_of({sql::is_not_null(value_of(*column)),
                                                       sql::negation(sql::name(had_value))}));
  }
  set(values);
  check(tests);
  std::erase_if(carried_, [](const Field& field) {
    return field.name.starts_with(kPrefix + std::string("had_"));
  });
}

void Flow::reject() {
  if (!std::exchange(may_be_bad_, false) && std::ranges::any_of(carried_, [](const Field& field) {
        return field.name.starts_with(kWas);
      }))
    return;
  const ExprPtr is_rejected = sql::all_of({has_status(RowStatus::Good), sql::name(kIsBad)});
  Assignments values{
      {kRowStatus, sql::case_when({is_rejected, status_number(RowStatus::Quarantined),
                                   sql::name(kRowStatus)})}};
  for (const auto& column : columns_) {
    const Field* raw = find_carried(kRaw + column.name);
    const Field& now = raw ? *raw : column;
    const Field* before = find_carried(kWas + column.name);
    const bool differs = before && before->type != now.type;
    values.emplace_back(
        kWas + column.name,
        sql::case_when({is_rejected, differs ? as_text(value_of(now), now.type) : value_of(now),
                        !before   ? sql::null()
                        : differs ? as_text(value_of(*before), before->type)
                                  : value_of(*before)}));
  }
  set(values);
}

void Flow::reshape(const QueryPtr& query) {
  const Fields fields = describe(query);
  const bool carries = std::ranges::count(fields, kRowStatus, &Field::name) > 0;
  const std::map<std::string, ExprPtr> fresh{{kRowStatus, status_number(RowStatus::Good)},
                                             {kFailed, string("")},
                                             {kIsBad, sql::boolean(false)}};
  Fields kept =
      filtered(fields, [](const Field& field) { return !field.name.starts_with(kPrefix); });
  Exprs made = mapped(kept, [](const Field& field) {
    return aliased(sql::cast(sql::name(field.name), field.type.storable()), field.name);
  });
  for (const auto& [name, type] : carried_) {
    // A raw value is dropped, as the step may have reused its column's name for something else.
    if (name.starts_with(kRaw) && !carries) continue;
    kept.push_back({name, type});
    made.push_back(aliased(carries                ? sql::name(name)
                           : fresh.contains(name) ? fresh.at(name)
                                                  : typed_null(type),
                           name));
  }
  const ExprPtr is_warned =
      carries ? sql::boolean(false) : sql::infix(sql::name(kFailed), "<>", string(""));
  // Earlier bypasses are rerouted to this step, or the plan would double at each reshaping step.
  if (!bypasses_.empty()) steps_[bypasses_.back().step].query = bypasses_.back().reshaped;
  bypasses_.push_back({rows(), sql::any_of({sql::negation(has_status(RowStatus::Good)), is_warned}),
                       carried_, steps_.size(),
                       sql::select(made, sql::subquery(query, "_reshaped"))});
  advance(sql::union_all(
      concatenated({bypasses_.back().reshaped},
                   mapped(bypasses_, [&](const Bypass& bypass) { return bypass.rows_as(kept); }))));
  is_reshaped = true;
}

QueryPtr Flow::Bypass::rows_as(const Fields& fields) const {
  const auto value = [&](const Field& wanted) {
    const auto own = std::ranges::find_if(
        carried, [&](const Field& field) { return same_name(field.name, wanted.name); });
    if (own == carried.end()) return typed_null(wanted.type);
    if (wanted.name == kRowStatus)
      return sql::case_when(
          {has_status(RowStatus::Good), status_number(RowStatus::Warned), sql::name(kRowStatus)});
    // An original value becomes text once a step has given its column another type.
    return lenient_cast(sql::name(own->name), own->type, wanted.type);
  };
  return sql::select(mapped(fields, value), rows, condition);
}

ExprPtr Flow::unless_truncate(const ExprPtr& condition) const {
  return find_carried(kTruncates) ? sql::any_of({holds(sql::name(kTruncates)), condition})
                                  : condition;
}

ExprPtr Flow::deletes() const {
  if (find_carried(kDeletes)) return holds(sql::name(kDeletes));
  const Field* operation =
      delete_values.empty() ? nullptr : find(contract["source"]["cdc_op_field"].text());
  return operation ? holds(sql::in_list(as_text(value_of(*operation), operation->type),
                                        mapped(delete_values, string)))
                   : sql::boolean(false);
}

}  // namespace ingot::contract
