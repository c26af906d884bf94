#include "query/postgres/untyped_constants.h"

#include <map>
#include <utility>

#include "base/ranges.h"
#include "duck/functions/numeral.h"
#include "sql/build.h"
#include "sql/dialects/postgres.h"
#include "sql/print.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

using sql::ExprKind;
using sql::ExprPtr;

/// Larger than the id of any of a dialect's own type probes.
constexpr int kFirstConstantProbe = 1 << 24;

// The number in a string that has a fraction.
std::optional<std::string> fraction_in(const sql::Expr& node) {
  const auto number =
      node.kind == ExprKind::String ? duck::Numeral::read(trim(node.text)) : std::nullopt;
  if (!number || number->scale() == 0) return std::nullopt;
  return number->constant().value_or(node.text);
}

bool is_foreign_date(const sql::Expr& node) {
  return node.kind == ExprKind::String && sql::date_for_duckdb(node.text) != node.text;
}

bool is_doubtful(const sql::Expr& node) { return fraction_in(node) || is_foreign_date(node); }

ExprPtr as_constant_of(const Type& type, const ExprPtr& node) {
  if (const auto fraction = type.digits() ? fraction_in(*node) : std::nullopt)
    return sql::literal("(" + *fraction + ")");
  return (type.is_date() || type.is_timestamp()) && is_foreign_date(*node)
             ? sql::string(sql::date_for_duckdb(node->text))
             : node;
}

/// Runs twice. The first pass puts a type probe around a peer of each quoted constant that DuckDB
/// might misread. The second, once `types` are known, replaces the constants.
class TypedConstants final : public sql::Rewriter {
 public:
  std::optional<std::map<int, Type>> types;

  bool has_probes() const { return !ids_.empty(); }

  sql::QueryPtr query(const sql::QueryPtr& node) override {
    const sql::Query* outer = std::exchange(scope_, node.get());
    sql::Query result = *Rewriter::query(node);
    scope_ = outer;
    result.items = sql::named_as_written(result.items, node->items);
    return sql::share(std::move(result));
  }

  ExprPtr expr(const ExprPtr& node) override {
    ExprPtr result = Rewriter::expr(node);
    sql::Exprs args = result->args;
    if (node->kind == ExprKind::Cast && is_foreign_date(*args[0]))
      return sql::with_args(result, {as_constant_of(Type(upper(node->text)), args[0])});
    const std::vector<size_t> peers = peers_in(*node);
    const auto typed = std::ranges::find_if(peers, [&](size_t i) {
      return args[i]->kind != ExprKind::String && args[i]->text != "NULL";
    });
    if (typed == peers.end() ||
        std::ranges::none_of(peers, [&](size_t i) { return is_doubtful(*args[i]); }))
      return result;
    const int id = ids_.try_emplace({scope_, sql::to_sql(node->args[*typed])},
                                    kFirstConstantProbe + static_cast<int>(ids_.size()))
                       .first->second;
    if (types) {
      for (const size_t i : peers) args[i] = as_constant_of((*types)[id], args[i]);
    } else {
      args[*typed] =
          sql::case_when({sql::type_probe(id, {args[*typed]}), args[*typed], sql::null()});
    }
    return sql::with_args(result, args);
  }

 private:
  const sql::Query* scope_ = nullptr;
  std::map<std::pair<const sql::Query*, std::string>, int> ids_;
};

}  // namespace

std::vector<size_t> peers_in(const sql::Expr& node) {
  const bool are_all =
      node.kind == ExprKind::In || node.kind == ExprKind::Between ||
      (node.kind == ExprKind::Infix && node.text != "||" && !contains(node.text, '~')) ||
      sql::is_call(node, "coalesce ifnull nvl nullif greatest least");
  std::vector<size_t> peers;
  for (size_t i = 0; i < node.args.size(); ++i) {
    if (are_all || (node.kind == ExprKind::Case && (i % 2 == 1 || i + 1 == node.args.size())))
      peers.push_back(i);
  }
  return peers;
}

sql::QueryPtr with_typed_constants(const sql::QueryPtr& query, const Probe& probe) {
  if (!sql::mentions(query, is_doubtful)) return query;
  TypedConstants rewriter;
  sql::QueryPtr probing = rewriter.query(query);
  if (!rewriter.has_probes()) return probing;
  std::map<int, Type>& types = rewriter.types.emplace();
  for (const auto& [id, reported] : probe(probing).reports) types[id] = reported.at(0);
  return rewriter.query(query);
}

}  // namespace ingot::query
