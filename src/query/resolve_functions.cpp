#include <fmt/format.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "base/restorer.h"
#include "duck/functions/python.h"
#include "query/resolver.h"
#include "query/write/write_query.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/print.h"
#include "sql/token_pass.h"
#include "sql/types/type_names.h"

// The members of Resolver for users' functions.

namespace ingot::query {
namespace {

using sql::ExprKind;
using sql::ExprPtr;

constexpr int kFirstOverloadProbe = 1 << 23;
constexpr const char* kArguments = "_arguments";

ExprPtr without_select(const ExprPtr& body) {
  const bool is_bare = body->kind == ExprKind::Scalar &&
                       body->query->kind == sql::QueryKind::Select && !body->query->from &&
                       !body->query->where && body->query->ctes.empty() &&
                       body->query->items.size() == 1;
  return is_bare ? sql::aliased(body->query->items[0], "") : body;
}

catalog::Arguments names_of(const sql::Exprs& arguments) {
  return mapped(arguments, [](const ExprPtr& argument) { return Field{argument->alias}; });
}

// The call's arguments in the order of the parameters, with defaults filled in, and cast to the
// parameters' types.
sql::Exprs arguments_for(const catalog::Object& function, const sql::Exprs& given, Offset offset) {
  sql::Exprs arguments;
  for (const auto& place : catalog::argument_places(function, names_of(given), offset)) {
    const catalog::Column& parameter = function.columns[arguments.size()];
    arguments.push_back(
        sql::cast(place ? sql::aliased(given[*place], "") : default_of(parameter),
                  parameter.is_variant ? Type(sql::marker::kVariant) : parameter.type));
  }
  return arguments;
}

sql::TablePtr as_row(const catalog::Object& function, const sql::Exprs& arguments) {
  return sql::subquery(sql::select(arguments), kArguments,
                       mapped(function.columns, std::mem_fn(&catalog::Column::name)));
}

/// Gives the parameters of a function's lambdas names that neither the function's own parameters
/// nor its caller's columns can have.
class LambdaRenamer final : public sql::Rewriter {
 public:
  explicit LambdaRenamer(ObjectId function) : prefix_(fmt::format("_{}_", function)) {}

  ExprPtr expr(const ExprPtr& node) override {
    const bool is_lambda = node->kind == ExprKind::Lambda;
    if (!is_lambda && (node->kind != ExprKind::Name || !find_name(bound_, node->path[0])))
      return Rewriter::expr(node);
    const Restorer scope(bound_, is_lambda ? concatenated(bound_, node->path) : bound_);
    sql::Expr result = *Rewriter::expr(node);
    for (size_t i = 0; i < (is_lambda ? result.path.size() : 1); ++i)
      result.path[i].insert(0, prefix_);
    return sql::share(std::move(result));
  }

 private:
  std::string prefix_;
  Strings bound_;
};

// A volatile argument becomes the parameter of a lambda, so that it is computed once for each row.
ExprPtr with_arguments_once(sql::Exprs arguments,
                            const std::function<ExprPtr(const sql::Exprs&)>& value_of) {
  const auto changing = std::ranges::find_if(arguments, [](const ExprPtr& argument) {
    return sql::mentions(argument, [](const sql::Expr& node) {
      return sql::is_volatile(node) || sql::is_call(node, "uuid_string");
    });
  });
  if (changing == arguments.end()) return value_of(arguments);
  const std::string name = fmt::format("{}_{}", kArguments, changing - arguments.begin());
  const ExprPtr once = sql::call("list_value", {std::exchange(*changing, sql::name(name))});
  const ExprPtr body = with_arguments_once(arguments, value_of);
  sql::Expr lambda{ExprKind::Lambda, {}, {body}};
  lambda.path = {name};
  return sql::call("list_extract",
                   {sql::call("list_transform", {once, sql::share(lambda)}), sql::integer(1)});
}

/// Puts values in place of a function's parameters, inside subqueries too.
class ParameterBinder final : public sql::Rewriter {
 public:
  ParameterBinder(const catalog::Object& function, sql::Exprs values)
      : function_(function), values_(std::move(values)) {}

  ExprPtr expr(const ExprPtr& node) override {
    const auto* parameter = node->kind == ExprKind::Name && node->path.size() == 1
                                ? function_.find_column(node->path[0])
                                : nullptr;
    return parameter ? values_[parameter - function_.columns.data()] : Rewriter::expr(node);
  }

  sql::TablePtr table(const sql::TablePtr& node) override {
    return node->translated ? node : Rewriter::table(node);
  }

  sql::QueryPtr query(const sql::QueryPtr& node) override {
    sql::Query result = *Rewriter::query(node);
    for (size_t i = 0; i < result.items.size(); ++i) {
      const sql::Expr& written = *node->items[i];
      if (written.kind == ExprKind::Name && written.alias.empty())
        result.items[i] = sql::aliased(result.items[i], written.path.back());
    }
    // ORDER BY names an item before anything else.
    for (size_t i = 0; i < result.order.size(); ++i) {
      const ExprPtr& term = node->order[i].expr;
      if (term->kind == ExprKind::Name &&
          find_name(mapped(result.items, std::mem_fn(&sql::Expr::alias)), term->path[0]))
        result.order[i].expr = term;
    }
    return sql::share(std::move(result));
  }

 private:
  const catalog::Object& function_;
  sql::Exprs values_;
};

// Values cross to Python and back as text.
ExprPtr python_call(const catalog::Object& function, const sql::Exprs& arguments) {
  const catalog::RoutineDetails& details = function.routine();
  const bool is_variant = details.returns.name() == sql::marker::kVariant;
  const Type returns = is_variant ? Type("JSON") : details.returns;
  const duck::PythonFunction definition{
      function.name, function.definition.text, details.handler,
      mapped(function.columns,
             [](const catalog::Column& parameter) { return parameter.type.name(); }),
      returns.name()};
  const sql::Exprs texts = mapped(arguments, [](const ExprPtr& argument) {
    return sql::cast(argument, Type(sql::marker::kPlainText));
  });
  const ExprPtr text = sql::call(details.is_immutable ? duck::kPython : duck::kVolatilePython,
                                 concatenated({sql::string(definition.text())}, texts));
  return returns.name() == "BLOB" ? sql::call("unhex", {text}) : sql::cast(text, returns);
}

}  // namespace

ExprPtr with_parameters(const catalog::Object& routine, const sql::Exprs& values,
                        const ExprPtr& body) {
  return ParameterBinder(routine, values).expr(LambdaRenamer(routine.id).expr(body));
}

catalog::ObjectPtr Resolver::find_function(const sql::Expr& call) {
  if (call.path == Strings{"main"}) return nullptr;
  const catalog::Catalog& names = catalog();
  return rights().find(names, {concatenated(call.path, {call.text})}, catalog::Kind::Function,
                       path_);
}

Resolver::Callee Resolver::callee_of(const catalog::Object& namesake, const ExprPtr& written,
                                     const sql::Exprs& arguments) {
  const auto callable = catalog::callable_with(catalog().overloads_of(namesake),
                                               names_of(arguments), written->offset);
  if (callable.size() == 1) return {callable[0]};
  std::string key = sql::to_sql(written);
  for (const ObjectId outer : expanding_) key += " " + std::to_string(outer);
  const int id = kFirstOverloadProbe + static_cast<int>(overloads_->calls.size());
  const auto& choice =
      overloads_->calls
          .try_emplace(key,
                       OverloadChoices::Choice{id, callable, names_of(arguments), written->offset})
          .first->second;
  if (overloads_->are_final) return {choice.chosen};
  return {choice.chosen,
          sql::type_probe(choice.probe_id, mapped(arguments, [](const ExprPtr& argument) {
                            return sql::aliased(argument, "");
                          }))};
}

// Returns whether any choice has changed.
bool Resolver::choose_overloads(const sql::QueryPtr& probing) {
  const sql::QueryPtr query = translated(probing);
  const duck::ProbedTypes probed = transaction_.connection().probe(query);
  bool has_changed = false;
  for (auto& [key, choice] : overloads_->calls) {
    std::set<catalog::ObjectPtr> best;
    for (const auto& [id, types] : probed.reports) {
      if (id != choice.probe_id) continue;
      for (size_t i = 0; i < types.size(); ++i) choice.arguments[i].type = types[i];
      // An inner call that is still undecided has no type.
      const bool awaits = std::ranges::any_of(types, &Type::is_null) &&
                          choice.passes < overloads_->calls.size() - 1;
      if (!awaits)
        best.insert(catalog::best_overload(choice.callable, choice.arguments, choice.offset));
      has_changed = has_changed || awaits;
    }
    ++choice.passes;
    if (best.size() > 1)
      throw invalid("this call stands for several overloads in one query",
                    "Cast its arguments, or qualify their columns.", choice.offset);
    if (!best.empty())
      has_changed = std::exchange(choice.chosen, *best.begin()) != *best.begin() || has_changed;
  }
  if (probed.error && !has_changed) transaction_.connection().describe(query);
  return has_changed;
}

sql::QueryPtr Resolver::with_overloads_chosen(const sql::QueryPtr& parsed) {
  const size_t expansions = prepared_.expansions.size();
  for (size_t pass = 0;; ++pass) {
    sql::QueryPtr resolved = query(parsed);
    if (overloads_->calls.empty() || overloads_->are_final) return resolved;
    if (pass > limits::kNesting)
      throw unsupported("the overloads in this query could not be chosen", "Cast their arguments.");
    overloads_->are_final = !choose_overloads(resolved);
    prepared_.expansions.resize(expansions);
  }
}

Resolver Resolver::inside_function(const catalog::Object& function, Offset use) {
  if (function.definition.dialect != environment_.dialect) {
    throw unsupported(fmt::format("{} is written in the {} dialect, and this query is not",
                                  function.name, to_string(function.definition.dialect)),
                      "Create it in the dialect of the queries that use it.", use);
  }
  Resolver inner = inside(function, use);
  inner.overloads_ = overloads_;
  return inner;
}

ExprPtr Resolver::inlined(const catalog::Object& function, const sql::Exprs& arguments,
                          Offset use) {
  Resolver inner = inside_function(function, use);
  const ExprPtr written = LambdaRenamer(function.id)
                              .expr(without_select(sql::parse_expr({function.definition.text},
                                                                   function.definition.dialect)));
  inner.whole_ = sql::select({written});
  const ExprPtr body = inner.expr(written);
  if (sql::mentions(body, sql::is_subquery) && !rights().acts_for(function.definition))
    prepared_.hides_data = true;
  reads_json_ = reads_json_ || inner.reads_json_;
  // A subquery's tables would capture the names in arguments that were copied into it.
  const ExprPtr value =
      !arguments.empty() && sql::mentions(body, sql::is_subquery)
          ? sql::share(sql::Expr{.kind = ExprKind::Scalar,
                                 .query = sql::select({body}, as_row(function, arguments))})
          : with_arguments_once(arguments, [&](const sql::Exprs& values) {
              return ParameterBinder(function, values).expr(body);
            });
  return sql::cast(value, function.routine().returns);
}

ExprPtr Resolver::user_function(const catalog::Object& namesake, const ExprPtr& written) {
  const sql::Exprs given = Rewriter::expr(written)->args;
  const auto [function, probe] = callee_of(namesake, written, given);
  ExprPtr value = sql::null();
  if (function) {
    rights().require(*function, "USAGE", written->offset);
    const catalog::RoutineDetails& details = function->routine();
    if (details.returns_table)
      throw invalid(function->name + " returns a table",
                    fmt::format("Read it in FROM, as TABLE({}(...)).", function->name),
                    written->offset);
    note_columns(*function);
    const sql::Exprs arguments = arguments_for(*function, given, written->offset);
    value = details.handler.empty() ? inlined(*function, arguments, written->offset)
                                    : python_call(*function, arguments);
    if (details.is_strict && !arguments.empty())
      value =
          sql::case_when({sql::all_of(mapped(arguments, sql::is_not_null)), value, sql::null()});
  }
  // A body may repeat its parameters, so nested calls can double at each level.
  size_t terms = 0;
  if (sql::mentions(value,
                    [&](const sql::Expr& /*node*/) { return ++terms > limits::kTranslatedTerms; }))
    throw unsupported(limits::exceeded("with its functions written out, this expression",
                                       limits::kTranslatedTerms, "term"),
                      "Compute its inner part in a subquery.", written->offset);
  return probe ? sql::case_when({probe, value, sql::null()}) : value;
}

// A parameter hides a column of its name. Constants are copied in, which keeps the query simple,
// and other arguments are read laterally.
sql::TableRef Resolver::table_function(const catalog::Object& namesake, const ExprPtr& written) {
  const sql::Exprs given = Rewriter::expr(written)->args;
  const auto [function, probe] = callee_of(namesake, written, given);
  if (!function) {
    const sql::QueryPtr none = sql::constant_rows(namesake.routine().result_columns, {});
    return *sql::subquery(
        sql::select({sql::star()}, sql::share(translated_table(none, "_rows")), probe),
        namesake.name);
  }
  rights().require(*function, "USAGE", written->offset);
  const Fields& columns = function->routine().result_columns;
  if (columns.empty())
    throw invalid(catalog::with_signature(function) + " does not return a table", {},
                  written->offset);
  Resolver inner = inside_function(*function, written->offset);
  inner.whole_ =
      LambdaRenamer(function->id)
          .query(sql::parse_query({function->definition.text}, function->definition.dialect));
  const sql::QueryPtr body =
      with_owners_rights(*function, [&] { return inner.query(inner.whole_); });
  note_columns(*function);
  reads_json_ = reads_json_ || inner.reads_json_;
  const sql::Exprs arguments = arguments_for(*function, given, written->offset);
  const bool are_constant = !sql::mentions(sql::select(arguments), [](const sql::Expr& node) {
    return node.kind == ExprKind::Name || node.kind == ExprKind::Position ||
           node.kind == ExprKind::Star || sql::is_call(node, "columns") || sql::is_volatile(node);
  });
  const sql::Exprs values =
      are_constant ? arguments : mapped(function->columns, [](const catalog::Column& parameter) {
        return sql::name(kArguments, parameter.name);
      });
  sql::TablePtr rows = sql::subquery(ParameterBinder(*function, values).query(body), "_result",
                                     mapped(columns, std::mem_fn(&Field::name)));
  if (!are_constant)
    rows = sql::joined(sql::JoinKind::Inner, as_row(*function, arguments), rows, nullptr);
  const sql::Exprs items = mapped(columns, [](const Field& column) {
    return sql::aliased(sql::cast(sql::name("_result", column.name), column.type), column.name);
  });
  return *sql::subquery(sql::select(items, rows, probe), function->name);
}

}  // namespace ingot::query
