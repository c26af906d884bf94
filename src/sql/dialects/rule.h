#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "sql/build.h"
#include "sql/dialect.h"
#include "sql/rewrite.h"

/// The building blocks of each dialect's table of translation rules.
namespace ingot::sql::dialects {

/// A rule's view of one function call, operator or cast, whose arguments are already translated.
class Site {
 public:
  virtual ~Site() = default;

  /// The node as the user wrote it.
  virtual const Expr& original() const = 0;
  /// The node with its current arguments.
  virtual ExprPtr node() const = 0;
  virtual Dialect dialect() const = 0;
  virtual bool may_hold_json() const = 0;
  /// Inside a PIVOT, a translation may contain only one aggregate.
  virtual bool is_in_pivot() const = 0;
  /// Whether this pass only probes for types, so that a check which leaves the type as it is can be
  /// left out. Asking makes sure that a final pass follows.
  virtual bool wants_only_type() = 0;
  /// Whether an argument of unknown type should be translated so that any type binds. True while
  /// probing a query that has failed to bind, or each pass would get past only one more error.
  virtual bool is_guessing() const = 0;
  virtual void warn(std::string message) = 0;
  /// An argument's type. It is unknown in the first pass, when any translation that keeps the
  /// argument will do. Call this before `arg`, because it wraps the argument in a probe.
  virtual Type type(size_t index) = 0;
  virtual ExprPtr arg(size_t index) const = 0;
  virtual void replace(size_t index, const ExprPtr& value) = 0;
  /// A NULL that stands in for the call while probing. It binds whatever the argument types are.
  virtual ExprPtr placeholder() const = 0;

  size_t arity() const { return original().args.size(); }
  Exprs args() const { return node()->args; }
  /// The value of an argument that must be a string constant.
  std::string constant_text(size_t index, const std::string& role) const;
  /// A call of another function, with this call's DISTINCT, FILTER, ORDER BY and OVER.
  ExprPtr renamed(std::string function, Exprs args) const;
  /// The Unsupported error "<FUNCTION> <cause>", located at this call.
  Error refusal(const std::string& cause, std::string hint = {}) const;
};

/// Translates a site in code. Returns null to leave it to later rules.
using Handler = ExprPtr (*)(Site&);

inline constexpr int kAnyArity = -1;
/// Rule names for expressions that are neither a function nor an operator.
inline constexpr std::string_view kCast = "(cast)";
inline constexpr std::string_view kSubscript = "(subscript)";
/// Pseudo-calls that stand for parts of a query. Their rules replace arguments, and return null.
/// kSortKey has a term of an ORDER BY.
inline constexpr const char* kSortKey = "_sort_key";
/// A value by which rows are grouped, partitioned or made distinct.
inline constexpr const char* kGroupKey = "_group_key";
/// The values that the branches of a set operation give one column, which need a common type.
inline constexpr const char* kUnifiedColumn = "_united";
/// A value, and the column of the subquery that IN, ANY or ALL compares it with.
inline constexpr const char* kComparedWithRows = "_compared_with_rows";
/// The arrays of an UNNEST in FROM.
inline constexpr const char* kUnnested = "_unnested";
inline constexpr std::string_view kComparisons = "= <> < > <= >= (in) (between)";

/// One translation: the calls that it applies to, and a template or a handler that rewrites them.
struct Rule {
  /// The names of functions or operators, separated by spaces.
  std::string_view names;
  int arity;
  /// A template in DuckDB's SQL, with #1, #2, ... for the arguments. Its outermost call inherits
  /// DISTINCT, FILTER, ORDER BY and OVER.
  std::string_view body;
  Handler handler = nullptr;
  /// Limits the rule by the type of the first argument.
  bool (Type::*when)() const = nullptr;
  /// Limits the rule by its signature: a letter for each argument, which the dialect's `Conversion`
  /// reads, or `*` for any value. A `+` repeats the last letter, and `|` starts the optional ones.
  std::string_view signature;
};

constexpr Rule handled(std::string_view names, int arity, Handler handler) {
  return {names, arity, {}, handler};
}

constexpr Rule when(bool (Type::*test)() const, std::string_view names, int arity,
                    std::string_view body) {
  return {names, arity, body, nullptr, test};
}

constexpr Rule typed(std::string_view names, std::string_view signature, std::string_view body) {
  return {names, kAnyArity, body, nullptr, nullptr, signature};
}

constexpr Rule typed(std::string_view names, std::string_view signature, Handler handler) {
  return {names, kAnyArity, {}, handler, nullptr, signature};
}

inline ExprPtr pass_through(Site& site) { return site.node(); }

/// A rule for a signature with which DuckDB's function of the same name is known to agree.
constexpr Rule native(std::string_view names, std::string_view signature) {
  return typed(names, signature, pass_through);
}

/// Converts an argument as the dialect does for the signature letter `kind`; null if it cannot. An
/// argument whose type is still unknown must be accepted by at least one rule of the name.
using Conversion = ExprPtr (*)(Site& site, size_t index, char kind);

/// All of a dialect's rules for functions, operators and casts, by name.
class RuleBook {
 public:
  /// The first rule that applies wins, in the order of `tables`. `reserved` are the blank-separated
  /// names of the vendor's functions: a call of one that no rule translates is refused, so that it
  /// cannot reach a DuckDB function that only shares its name.
  RuleBook(std::initializer_list<std::span<const Rule>> tables, std::string_view reserved = {},
           Conversion conversion = nullptr);

  bool has_rules_for(const std::string& name) const { return rules_.contains(name); }
  /// Applies the first matching rule for `name`. Null if there is none.
  ExprPtr translate(Site& site, std::string_view name) const;
  bool is_reserved(const Expr& call) const;
  const std::set<std::string>& reserved_names() const { return reserved_; }
  /// The error for a reserved call that no rule has translated. Unset if an argument may be at
  /// fault.
  std::optional<Error> refusal(Site& site) const;
  const std::map<std::string, std::vector<const Rule*>>& by_name() const { return rules_; }

 private:
  ExprPtr apply(const Rule& rule, Site& site) const;
  bool convert_arguments(std::string_view signature, Site& site) const;

  std::map<std::string, std::vector<const Rule*>> rules_;
  std::set<std::string> reserved_;
  Conversion conversion_;
};

const RuleBook& snowflake_rules();
const RuleBook& singdata_rules();
const RuleBook& postgres_rules();

/// Parses the template `body`, and substitutes `args` for #1, #2, ...
ExprPtr expand(std::string_view body, const Exprs& args);

/// Rewrites a call of duck::kQuotient as plain integer arithmetic, which overflows sooner.
ExprPtr quotient_by_integers(const Expr& quotient);

/// Substitutes arguments for #1, #2, ..., like `expand`, but also inside subqueries.
class Filler final : public Rewriter {
 public:
  explicit Filler(Exprs args) : args_(std::move(args)) {}
  ExprPtr expr(const ExprPtr& node) override;

 private:
  Exprs args_;
};

}  // namespace ingot::sql::dialects
