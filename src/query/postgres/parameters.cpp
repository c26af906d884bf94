#include "query/postgres/parameters.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

using sql::ExprKind;
using sql::ExprPtr;

/// Larger than the id of any other type probe.
constexpr int kFirstParameterProbe = 1 << 26;

/// A letter for each argument: i for an integer, n for a numeric, f for a float, z for an instant,
/// v for an interval, and a dot for text or any type.
constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
    {"substr substring", ".ii"},
    {"left right lpad rpad repeat lag lead nth_value", ".i"},
    {"split_part", "..i"},
    {"round trunc", "ni"},
    {"chr ntile make_date generate_series range", "iii"},
    {"abs ceil ceiling floor sqrt exp ln log power pow sign to_timestamp pg_sleep", "ff"},
    {"mod", "nn"},
    {"date_trunc date_part _extract timezone", ".z"},
    {"age", "zz"},
    {"date_bin", "vzz"},
    {"dateadd", ".i"},
    {"percentile_cont percentile_disc quantile_cont quantile_disc", ".f"}};

std::optional<Type> argument_type(const sql::Expr& call, size_t index) {
  const auto* signature = std::ranges::find_if(
      kSignatures, [&](const auto& entry) { return sql::is_call(call, entry.first); });
  if (signature == std::end(kSignatures) || index >= signature->second.size()) return std::nullopt;
  switch (signature->second[index]) {
    case 'i': return Type("INTEGER");
    case 'n': return Type("DECIMAL(38,20)");
    case 'f': return Type("DOUBLE");
    case 'z': return Type("TIMESTAMP WITH TIME ZONE");
    case 'v': return Type("INTERVAL");
    default: return std::nullopt;
  }
}

std::optional<int> number_of(const ExprPtr& node) {
  if (!node || !sql::is_call(*node, kParameter) || node->args.size() != 1) return std::nullopt;
  return static_cast<int>(sql::integer_value(*node->args[0]).value_or(0));
}

// The parameter in x = ANY($1), which the parser has made a subquery that unnests it.
std::optional<int> array_in(const sql::Expr& any) {
  if (any.kind != ExprKind::Any || any.query->items.size() != 1) return std::nullopt;
  ExprPtr list = any.query->items[0];
  if (!sql::is_call(*list, "unnest")) return std::nullopt;
  while (!number_of(list) && list->kind == ExprKind::Call && list->args.size() == 1)
    list = list->args[0];
  return number_of(list);
}

/// How a parameter's type follows from that of a probed value.
enum class Relation { Same, List, Added, Factor };

/// Some parameters, and how they stand to one probed value.
using Place = std::pair<std::vector<int>, Relation>;

Type related_type(Relation relation, const Type& peer) {
  switch (relation) {
    case Relation::List: return Type(peer.name() + "[]");
    case Relation::Added:
      return peer.is_date()                                 ? Type("INTEGER")
             : peer.is_timestamp() || peer.name() == "TIME" ? Type("INTERVAL")
                                                            : peer;
    case Relation::Factor: return peer.name() == "INTERVAL" ? Type("DOUBLE") : peer;
    case Relation::Same: break;
  }
  return peer;
}

class NullParameters final : public sql::Rewriter {
 public:
  ExprPtr expr(const ExprPtr& node) override {
    return number_of(node) ? sql::null() : Rewriter::expr(node);
  }
};

/// Replaces parameters by NULL, and probes the type of what each stands beside.
class ParameterPlaces final : public sql::Rewriter {
 public:
  explicit ParameterPlaces(std::map<int, Type>& types) : types_(types) {}

  sql::QueryPtr query(const sql::QueryPtr& node) override {
    for (const ExprPtr& count : {node->limit, node->skip}) know(count, Type("BIGINT"));
    for (const ExprPtr& condition : {node->where, node->having, node->qualify})
      know(condition, Type("BOOLEAN"));
    return Rewriter::query(node);
  }

  ExprPtr expr(const ExprPtr& node) override {
    if (number_of(node)) return sql::null();
    know_arguments(*node);
    ExprPtr result = Rewriter::expr(node);
    if (node->args.empty()) return result;
    if (node->kind == ExprKind::Cast || node->kind == ExprKind::TryCast)
      return probed(result, {number_of(node->args[0])}, Relation::Same);
    sql::Exprs args = result->args;
    if (node->kind == ExprKind::Any) {
      args[0] = probed(args[0], {array_in(*node)}, Relation::List);
    } else {
      probe_peers(*node, args);
    }
    return sql::with_args(result, args);
  }

  void take(const duck::ProbedTypes& probed) {
    const std::map<int, std::vector<Type>> reports(probed.reports.begin(), probed.reports.end());
    for (const auto& [place, id] : places_) {
      if (!reports.contains(id) || reports.at(id).at(0).is_null()) continue;
      const Type type = related_type(place.second, reports.at(id).at(0));
      for (const int number : place.first) types_.try_emplace(number, type);
    }
  }

 private:
  void know(const ExprPtr& node, const Type& type) {
    if (const auto number = number_of(node)) types_.try_emplace(*number, type);
  }

  void know_arguments(const sql::Expr& node) {
    const bool is_logical = sql::is_infix(node, "AND") || sql::is_infix(node, "OR") ||
                            (node.kind == ExprKind::Prefix && node.text == "NOT");
    for (size_t i = 0; i < node.args.size(); ++i) {
      const bool is_when = node.kind == ExprKind::Case && i % 2 == 0 && i + 1 < node.args.size();
      if (is_logical || is_when) know(node.args[i], Type("BOOLEAN"));
      if (node.kind == ExprKind::Subscript && i > 0) know(node.args[i], Type("INTEGER"));
      if (const auto type = argument_type(node, i)) know(node.args[i], *type);
    }
  }

  void probe_peers(const sql::Expr& node, sql::Exprs& args) {
    const std::vector<size_t> peers = peers_in(node);
    const auto typed = std::ranges::find_if(
        peers, [&](size_t i) { return !number_of(node.args[i]) && node.args[i]->text != "NULL"; });
    if (typed == peers.end()) return;
    const Relation relation = sql::is_infix(node, "+") ? Relation::Added
                              : sql::is_infix(node, "*") || sql::is_infix(node, "/")
                                  ? Relation::Factor
                                  : Relation::Same;
    args[*typed] = probed(
        args[*typed], mapped(peers, [&](size_t i) { return number_of(node.args[i]); }), relation);
  }

  // Equal places get equal probes, as an item must match its GROUP BY.
  ExprPtr probed(const ExprPtr& value, const std::vector<std::optional<int>>& numbers,
                 Relation relation) {
    Place place{{}, relation};
    for (const auto& number : numbers) {
      if (number && !types_.contains(*number)) place.first.push_back(*number);
    }
    if (place.first.empty()) return value;
    const int id =
        places_.try_emplace(place, kFirstParameterProbe + static_cast<int>(places_.size()))
            .first->second;
    const ExprPtr plain = sql::aliased(value, "");
    return sql::case_when({sql::type_probe(id, {plain}), plain, sql::null()});
  }

  std::map<int, Type>& types_;
  /// The id of each probe.
  std::map<Place, int> places_;
};

}  // namespace

sql::QueryPtr without_parameters(const sql::QueryPtr& query, const Probe& probe,
                                 std::map<int, Type>& types) {
  if (!sql::mentions(query, [](const sql::Expr& node) { return sql::is_call(node, kParameter); }))
    return query;
  ParameterPlaces places(types);
  places.take(probe(places.query(query)));
  return NullParameters().query(query);
}

}  // namespace ingot::query
