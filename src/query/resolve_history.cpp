#include <fmt/format.h>

#include <ranges>

#include "query/history/history.h"
#include "query/history/view_changes.h"
#include "query/resolver.h"
#include "sql/build.h"

namespace ingot::query {
namespace {

using sql::TableRef;

const sql::Expr* clause(const sql::Expr& call, std::string_view names) {
  for (const auto& arg : call.args) {
    if (sql::is_call(*arg, names)) return arg.get();
  }
  return nullptr;
}

ChangeKind kind_of(const sql::Expr& changes) {
  return !changes.args.empty() && changes.args[0]->text == "APPEND_ONLY" ? ChangeKind::AppendOnly
                                                                         : ChangeKind::Net;
}

void require_forwards(const ChangeSpan& span, Offset offset) {
  if (span.to.version < span.from.version)
    throw invalid("these changes end before they begin", {}, offset);
}

}  // namespace

catalog::ObjectPtr Resolver::table_with_history(const sql::Name& name) {
  if (is_cte(name.parts) || (environment_.self != 0 && same_name(name.text(), "SELF"))) {
    throw invalid(name.text() + " has no history to read", "Name a table or a dynamic table.",
                  name.offset);
  }
  catalog::ObjectPtr table = usable(name, catalog::Kind::Table, "SELECT");
  if (!table->has_rows() || table->id == environment_.self) {
    throw unsupported(fmt::format("the history of the {} {} cannot be read here",
                                  to_string(table->kind), name.text()),
                      "Name one of its source tables.", name.offset);
  }
  if (environment_.now) catalog().require_filled(table->id);
  note_columns(*table);
  return table;
}

TableRef Resolver::versioned(const sql::Expr& call) {
  const sql::Name name{call.args[0]->path, call.offset};
  const sql::Expr* changes = clause(call, "_changes");
  const catalog::ObjectPtr view = catalog().find(name, catalog::Kind::Table, path_);
  if (view && view->kind == catalog::Kind::View && changes && clause(call, "_at _before") &&
      environment_.self == 0 && !is_cte(name.parts))
    return changes_of_view(*usable(name, catalog::Kind::Table, "SELECT"), call);
  const catalog::ObjectPtr table = table_with_history(name);
  const sql::Expr* start = clause(call, "_at _before");
  const sql::Expr* end = clause(call, "_end");
  if (changes && environment_.self != 0) return changes_in_refresh(*table, call);
  if (!start || (end && !changes)) {
    throw syntax_error("CHANGES needs a start, and END needs CHANGES", call.offset,
                       "Write t CHANGES(INFORMATION => DEFAULT) AT(...) [END(...)].");
  }
  untracked("it reads an earlier version of " + table->name);
  const catalog::TableState from = state_at(transaction_, *table, *start, environment_);
  if (!changes) return stored(*table, from.version);
  const ChangeSpan span{
      from, end ? state_at(transaction_, *table, *end, environment_) : state_to_read(table->id)};
  require_forwards(span, call.offset);
  return as_read(*table, translated_table(snowflake_changes(catalog(), *table, span,
                                                            kind_of(*changes), RowIds::Shown),
                                          table->name));
}

TableRef Resolver::changes_of_view(const catalog::Object& view, const sql::Expr& call) {
  const ViewChanges changes(transaction_, view, environment_.reader, call.offset);
  const sql::Expr* end = clause(call, "_end");
  catalog::Frontier from;
  catalog::Frontier to;
  for (const ObjectId id : changes.tables()) {
    const catalog::Object& table = catalog().get(id);
    note_columns(table);
    from[id] = state_at(transaction_, table, *clause(call, "_at _before"), environment_);
    to[id] = end ? state_at(transaction_, table, *end, environment_) : state_to_read(id);
    require_forwards({from[id], to[id]}, call.offset);
  }
  note_columns(view);
  untracked("it reads the changes of " + view.name);
  const auto between = [&] {
    return changes.between(from, to, kind_of(*clause(call, "_changes")));
  };
  return with_policies(view, translated_table(with_owners_rights(view, between), view.name));
}

TableRef Resolver::changes_in_refresh(const catalog::Object& table, const sql::Expr& call) {
  if (call.args.size() > 2) {
    throw invalid("in REFRESH USING, CHANGES takes no AT, BEFORE or END",
                  "It spans the time since the last refresh.", call.offset);
  }
  prepared_.tables.insert(table.id);
  prepared_.changed_tables.insert(table.id);
  const bool shows_ids = find_name(wanted_metadata_, "METADATA$ROW_ID").has_value();
  if (shows_ids) hidden_from_star_.push_back({table.name, "METADATA$ROW_ID"});
  // The first refresh sees each row that is there as an insert.
  const bool is_first = !environment_.since.contains(table.id);
  const ChangeSpan span{is_first ? catalog::TableState() : environment_.since.at(table.id),
                        state_to_read(table.id)};
  if (!is_first)
    require_history(catalog(), table.id, span.from.version,
                    "Start the table again with CREATE OR REPLACE.");
  const ChangeKind kind = is_first ? ChangeKind::Net : kind_of(*call.args[1]);
  return as_read(table,
                 translated_table(snowflake_changes(catalog(), table, span, kind,
                                                    shows_ids ? RowIds::Shown : RowIds::Omitted),
                                  table.name));
}

TableRef Resolver::table_changes(const sql::Expr& call) {
  if (call.args.size() < 2 || call.args.size() > 4)
    throw invalid("table_changes takes a table's name, a start and an end", {}, call.offset);
  const catalog::ObjectPtr table = table_with_history(name_in_string(*call.args[0]));
  untracked("it reads the changes of " + table->name);
  const auto state = [&](const sql::ExprPtr& point) {
    const sql::ExprPtr at = sql::call(
        "_at", {sql::aliased(point, sql::integer_value(*point) ? "VERSION" : "TIMESTAMP")});
    return state_at(transaction_, *table, *at, environment_);
  };
  const ChangeSpan span{state(call.args[1]),
                        call.args.size() > 2 ? state(call.args[2]) : state_to_read(table->id)};
  require_forwards(span, call.offset);
  const auto says = [&](const char* mode) {
    return sql::mentions(call.args[3],
                         [&](const sql::Expr& part) { return same_name(part.text, mode); });
  };
  if (call.args.size() == 4 && !says("ORIGINAL") && !says("NORMAL")) {
    throw invalid("table_changes does not know this option",
                  "Write map('TABLE_STREAM_MODE', 'ORIGINAL').", call.args[3]->offset);
  }
  return with_policies(
      *table, translated_table(
                  singdata_changes(transaction_, *table, span,
                                   call.args.size() == 4 && says("ORIGINAL") ? Steps::Each
                                                                             : Steps::Consolidated),
                  "table_changes"));
}

TableRef Resolver::subscribed(const sql::Expr& call) {
  const auto number = [&](size_t i) {
    return i < call.args.size() ? sql::integer_value(*call.args[i]) : std::nullopt;
  };
  const catalog::ObjectPtr table = catalog().find(number(0).value_or(0));
  if (!table || !table->has_rows() || !catalog().is_live(table->id) || !rights().sees(*table) ||
      (table->session != 0 && table->session != path_.session))
    throw invalid("the table of the subscription is gone", {}, call.offset);
  rights().require(*table, "SELECT", call.offset);
  const catalog::Version to = number(2).value_or(0);
  require_followable(catalog(), *table, number(1).value_or(to));
  note_columns(*table);
  untracked("it reads the changes of " + table->name);
  return as_read(
      *table, translated_table(versioned_changes(catalog(), *table, number(1), to), table->name));
}

TableRef Resolver::stream(const catalog::Object& stream, Offset use) {
  if (!catalog().is_live(stream.stream().source)) {
    throw invalid(fmt::format("the table of stream {} has been dropped or replaced", stream.name),
                  "Create the stream again.", use);
  }
  const catalog::Object& source = catalog().get(stream.stream().source);
  // As in Snowflake, a stream shows only what its reader may read anyway.
  if (!rights().sees(source))
    throw Error(ErrorKind::Denied,
                "permission denied: the stream " + stream.name + " needs SELECT on its table too",
                {}, use);
  rights().require(source, "SELECT", use);
  note_columns(source);
  prepared_.streams.insert(stream.id);
  const catalog::Progress progress = catalog().progress(stream.id);
  const catalog::Frontier end = stream_end(transaction_, stream.id);
  // With SHOW_INITIAL_ROWS, a stream that was never read begins with the rows that are there.
  const bool is_initial = !progress.last_attempt;
  const std::string remedy = "Create the stream " + stream.name + " again.";
  for (const auto& [table, state] : is_initial ? catalog::Frontier() : progress.frontier)
    require_history(catalog(), table, state.version, remedy);
  const ChangeKind kind =
      stream.stream().append_only && !is_initial ? ChangeKind::AppendOnly : ChangeKind::Net;
  if (source.kind == catalog::Kind::View) {
    const ViewChanges changes(transaction_, source, environment_.reader, use);
    if (!std::ranges::equal(changes.tables(), std::views::keys(end)))
      throw invalid(fmt::format("the view {} now reads other tables", source.name), remedy, use);
    const auto between = [&] { return changes.between(progress.frontier, end, kind); };
    return with_policies(source,
                         translated_table(with_owners_rights(source, between), stream.name));
  }
  const ChangeSpan span{progress.frontier.at(source.id), end.at(source.id)};
  // A query that names Snowflake's columns gets those from a table stream too.
  const bool has_singdata_columns =
      stream.stream().is_table_stream &&
      std::ranges::none_of(wanted_metadata_, [](const std::string& column) {
        return is_one_of(column, "METADATA$ACTION METADATA$ISUPDATE METADATA$ROW_ID");
      });
  const Steps steps = kind == ChangeKind::Net ? Steps::Consolidated : Steps::Inserts;
  return as_read(source, translated_table(
                             has_singdata_columns
                                 ? singdata_changes(transaction_, source, span, steps)
                                 : snowflake_changes(catalog(), source, span, kind, RowIds::Shown),
                             stream.name));
}

}  // namespace ingot::query
