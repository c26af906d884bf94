#include "sql/dialects/rule.h"

#include <map>
#include <mutex>

#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::sql::dialects {
namespace {

ExprPtr parsed(std::string_view body) {
  static std::map<std::string, ExprPtr, std::less<>> bodies;
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  auto found = bodies.find(body);
  if (found == bodies.end()) {
    found = bodies.emplace(body, parse_expr({std::string(body)}, Dialect::DuckDB)).first;
  }
  return found->second;
}

using RuleIndex = std::map<std::string, std::vector<const Rule*>>;

RuleIndex index_of(std::span<const Rule> own) {
  RuleIndex index;
  for (const auto table : {coercion_rules(), own, shared_rules()}) {
    for (const auto& rule : table) {
      for (const auto& name : split(rule.names, ' ')) index[name].push_back(&rule);
    }
  }
  return index;
}

}  // namespace

std::span<const Rule* const> rules_for(Dialect dialect, std::string_view name) {
  static const RuleIndex snowflake = index_of(snowflake_rules());
  static const RuleIndex singdata = index_of(singdata_rules());
  const RuleIndex& index = dialect == Dialect::Snowflake ? snowflake : singdata;
  const auto found = index.find(lower(name));
  return found == index.end() ? std::span<const Rule* const>() : found->second;
}

std::string Site::constant_text(size_t index, const std::string& role) const {
  const Expr& value = *original().args.at(index);
  if (value.kind != ExprKind::String) throw refusal("needs a string constant as its " + role);
  return value.text;
}

ExprPtr Site::renamed(std::string function, Exprs args) const {
  Expr copy = *node();
  copy.text = std::move(function);
  copy.args = std::move(args);
  copy.alias.clear();
  return share(std::move(copy));
}

Error Site::refusal(const std::string& cause, std::string hint) const {
  return unsupported(upper(original().text) + " " + cause, std::move(hint), original().offset);
}

ExprPtr expand(std::string_view body, const Exprs& args) {
  return substitute(parsed(body), [&](const ExprPtr& node) {
    return node->kind == ExprKind::Position ? aliased(args.at(node->id - 1), "") : nullptr;
  });
}

ExprPtr Filler::expr(const ExprPtr& node) {
  if (node->kind != ExprKind::Position) return Rewriter::expr(node);
  if (node->id > std::ssize(args_)) throw invalid("this function needs more arguments");
  return aliased(args_.at(node->id - 1), "");
}

}  // namespace ingot::sql::dialects
