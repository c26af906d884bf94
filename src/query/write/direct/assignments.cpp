#include "query/write/direct/assignments.h"

#include "base/ranges.h"
#include "engine/projection.h"
#include "query/postgres/rounding.h"
#include "query/write/direct/constants.h"
#include "query/write/direct/keyed_rows.h"
#include "query/write/write_query.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/rewrite.h"
#include "storage/versions.h"

namespace ingot::query {
namespace {

constexpr const char* kInstant = "TIMESTAMP WITH TIME ZONE";

/// Computes the new values of a table's written columns, from their old values followed by the
/// statement's time. Unset if only a query can compute them.
using NewValues = std::optional<engine::Projection>;

/// A cache of translated SET clauses. Translating one takes longer than a small write, and
/// applications repeat a few of them. Thread-safe.
class AssignmentCache {
 public:
  std::optional<NewValues> find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = known_.find(key);
    if (found == known_.end()) return std::nullopt;
    return std::make_optional(found->second);
  }

  void add(const std::string& key, const NewValues& values) {
    constexpr size_t kMostKnown = 500;
    const std::scoped_lock lock(mutex_);
    if (known_.size() == kMostKnown) known_.clear();
    known_.emplace(key, values);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, NewValues> known_;
};

// The items of the prepared edit query, over the positions of the written columns.
NewValues as_projection(const sql::Query& edits, const catalog::Object& table,
                        const std::string& alias) {
  const std::vector<catalog::Column> columns = table.written_columns();
  const Strings names = mapped(columns, std::mem_fn(&catalog::Column::name));
  bool is_simple = edits.from && edits.from->kind == sql::TableKind::Stored && !edits.where &&
                   edits.items.size() > columns.size();
  const auto over_positions = [&](const sql::ExprPtr& node) -> sql::ExprPtr {
    is_simple = is_simple && !sql::is_subquery(*node) && node->kind != sql::ExprKind::Lambda;
    if (sql::is_clock(*node)) return sql::clock_at(*node, sql::column(std::ssize(columns)));
    if (node->kind != sql::ExprKind::Name) return nullptr;
    const auto position = find_name(names, node->path.back());
    is_simple =
        is_simple && position &&
        (node->path.size() == 1 || (node->path.size() == 2 && same_name(node->path[0], alias)));
    return sql::column(static_cast<int64_t>(position.value_or(0)));
  };
  plan::Columns layout;
  plan::ColumnTypes types;
  sql::Exprs values;
  for (size_t i = 0; is_simple && i < columns.size(); ++i) {
    types[layout.emplace_back(i)] = columns[i].type;
    values.push_back(
        sql::substitute(edits.items[edits.items.size() - columns.size() + i], over_positions));
  }
  if (!is_simple) return std::nullopt;
  types[layout.emplace_back(columns.size())] = Type(kInstant);
  return engine::Projection(values, layout, types,
                            mapped(columns, std::mem_fn(&catalog::Column::type)));
}

NewValues new_values(Transaction& transaction, const catalog::Object& table,
                     const sql::Target& target, const std::vector<sql::Assignment>& assignments,
                     const Environment& environment) {
  std::string key = fmt::format("{} {} {} {} {} {} {} {}", transaction.catalog().epoch(), table.id,
                                environment.path().text(), to_string(environment.dialect),
                                environment.is_postgres, environment.is_confined,
                                transaction.time_zone(), alias_of(target));
  key += fmt::format(" {} {} {}", environment.week.start, environment.week.policy,
                     environment.actor.text());
  for (const auto& [column, value] : assignments) key += '\0' + column.text() + '\0' + value.text;
  auto& known = transaction.warehouse().shared<AssignmentCache>();
  if (auto values = known.find(key)) return *values;
  const sql::Write write{.target = target, .action = sql::Update{assignments}};
  Environment timeless = environment;
  timeless.now.reset();
  const Prepared prepared = prepare(
      transaction,
      edit_query(table, storage::live_source(transaction.catalog(), table.id, edit::kTarget), write,
                 environment.dialect),
      timeless);
  const bool is_pure = prepared.untracked.empty() && prepared.warnings.empty();
  NewValues values =
      is_pure ? as_projection(*prepared.query, table, alias_of(target)) : std::nullopt;
  if (!prepared.is_momentary) known.add(key, values);
  return values;
}

}  // namespace

std::optional<duck::RowBatch> with_assignments(Transaction& transaction,
                                               const catalog::Object& table,
                                               const sql::Write& write,
                                               const Environment& environment,
                                               const duck::RowBatch& rows) try {
  const std::vector<catalog::Column> columns = table.visible_columns();
  const Strings names = mapped(columns, std::mem_fn(&catalog::Column::name));
  std::map<size_t, std::optional<duck::Column>> constants;
  std::vector<sql::Assignment> computed;
  for (const sql::Assignment& assignment : std::get<sql::Update>(write.action).assignments) {
    const Strings& name = assignment.column.parts;
    const auto position = name.size() == 1 ? find_name(names, name[0]) : std::nullopt;
    if (!position || constants.contains(*position)) return std::nullopt;
    ConstantColumn constant(columns[*position].type, ConstantColumn::Use::Assigned, transaction,
                            environment);
    constants[*position] = constant.read_whole(assignment.value) ? constant.finish() : std::nullopt;
    if (!constants[*position]) computed.push_back(assignment);
  }
  std::vector<duck::Column> result = rows.columns();
  if (!computed.empty()) {
    if (environment.is_postgres && !rounding_warnings(table, write, environment.dialect).empty())
      return std::nullopt;
    const NewValues values = new_values(transaction, table, write.target, computed, environment);
    if (!values) return std::nullopt;
    const duck::Column now = duck::Column::repeated(
        Type(kInstant), to_micros(environment.now.value_or(transaction.time())), rows.rows());
    const duck::RowBatch written = rows.with_columns(0, table.written_columns().size()).beside(now);
    std::ranges::copy((*values)(transaction.connection().local(), written).columns(),
                      result.begin());
  }
  for (const auto& [position, constant] : constants) {
    if (constant) result[position] = constant->take(duck::Indexes(rows.rows()));
  }
  return duck::RowBatch(std::move(result));
} catch (const Error& error) {
  if (error.kind() == ErrorKind::Cancelled) throw;
  return std::nullopt;
}

}  // namespace ingot::query
