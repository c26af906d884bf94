#include "query/prepare.h"

#include "query/history/history.h"
#include "query/resolver.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/token_pass.h"
#include "storage/versions.h"

namespace ingot::query {
namespace {

/// Pins the clock to `now`, and notes any volatile call. Runs after translation, which can
/// introduce both.
class UnstableCalls final : public sql::Rewriter {
 public:
  UnstableCalls(std::optional<Time> now, Prepared& prepared) : now_(now), prepared_(prepared) {}

  sql::ExprPtr expr(const sql::ExprPtr& node) override {
    if (prepared_.untracked.empty() && sql::is_volatile(*node))
      prepared_.untracked = sql::why_volatile(*node);
    if (!now_ || !sql::is_clock(*node)) return Rewriter::expr(node);
    prepared_.is_momentary = true;
    return sql::clock_at(*node, sql::instant(*now_));
  }

  sql::QueryPtr query(const sql::QueryPtr& node) override {
    sql::Query result = *Rewriter::query(node);
    result.items = sql::named_as_written(result.items, node->items);
    return sql::share(std::move(result));
  }

 private:
  std::optional<Time> now_;
  Prepared& prepared_;
};

}  // namespace

Prepared prepare(Transaction& transaction, const sql::QueryPtr& parsed,
                 const Environment& environment) {
  Prepared prepared;
  prepared.query = Resolver(transaction, environment, prepared, {}).resolve_and_translate(parsed);
  prepared.query = UnstableCalls(environment.now, prepared).query(prepared.query);
  return prepared;
}

duck::Cell evaluate(Transaction& transaction, const sql::ExprPtr& parsed, const Type& type,
                    const Environment& environment) {
  Environment running = environment;
  running.now = environment.now.value_or(transaction.time());
  const sql::ExprPtr text =
      sql::cast(sql::cast(sql::aliased(parsed, ""), type), Type(sql::marker::kPlainText));
  return transaction.run(prepare(transaction, sql::select({text}), running).query)
      .all_rows()
      .at(0)
      .at(0);
}

Time evaluate_time(Transaction& transaction, const sql::ExprPtr& parsed,
                   const Environment& environment) {
  const sql::ExprPtr instant =
      sql::cast(sql::aliased(parsed, ""), Type("TIMESTAMP WITH TIME ZONE"));
  const duck::Cell micros =
      evaluate(transaction, sql::call("epoch_us", {instant}), Type("BIGINT"), environment);
  if (!micros) throw invalid("this time is NULL", {}, parsed->offset);
  return from_micros(duck::as_integer(micros));
}

void consume_streams(Transaction& transaction, const Prepared& prepared) {
  for (const ObjectId stream : prepared.streams) {
    transaction.lock(stream);
    transaction.edit_at_commit(
        {stream, catalog::Progress{.frontier = stream_end(transaction, stream),
                                   .last_attempt = transaction.time()}});
  }
}

sql::ExprPtr stored_condition(Transaction& transaction, const catalog::Object& table,
                              const sql::Fragment& condition, const Environment& environment) {
  const sql::ExprPtr parsed = sql::parse_expr(condition, environment.dialect);
  if (sql::mentions(parsed, sql::is_subquery) || sql::mentions(parsed, sql::is_volatile)) {
    throw invalid("this condition may use only the table's columns and the clock", {},
                  condition.offset);
  }
  sql::TableRef source = *sql::subquery(sql::constant_rows(table.visible_fields(), {}), table.name);
  source.translated = true;
  const sql::QueryPtr query =
      prepare(transaction, sql::select({sql::integer(1)}, sql::share(source), parsed), environment)
          .query;
  transaction.connection().describe(query);
  return sql::substitute(query->where, [&](const sql::ExprPtr& node) -> sql::ExprPtr {
    const catalog::Column* column =
        node->kind == sql::ExprKind::Name ? table.find_column(node->path.back()) : nullptr;
    return column ? sql::name(engine::stored_name(column->id)) : nullptr;
  });
}

}  // namespace ingot::query
