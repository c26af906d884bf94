#include <fmt/format.h>

#include "sql/statements/parser.h"

// Statements about features that Ingot lacks, which are ignored with a diagnostic or refused.

namespace ingot::sql {
namespace {

using Level = Diagnostic::Level;

/// A kind of object that Ingot does not keep.
struct IgnoredKind {
  /// Cursor patterns for the kind's names, separated by commas.
  std::string_view patterns;
  Level level;
  std::string_view message;
};

constexpr IgnoredKind kIgnoredKinds[] = {
    {"WAREHOUSE|VCLUSTER,VIRTUAL CLUSTER,RESOURCE MONITOR", Level::Notice,
     "statements about warehouses and virtual clusters have no effect"},
    {"DATABASE ROLE", Level::Notice, "statements about database roles have no effect"},
    {"AGGREGATION|PROJECTION|NETWORK POLICY", Level::Warning,
     "only masking and row access policies are kept, so this one is not enforced"},
    {"STORAGE|API CONNECTION,STORAGE|NOTIFICATION|API|SECURITY|CATALOG INTEGRATION,"
     "EXTERNAL ACCESS INTEGRATION,CONNECTION|INTEGRATION",
     Level::Notice,
     "integrations, and connections to anything but PostgreSQL and Kafka, have no effect"},
};

struct Refusal {
  std::string_view pattern;
  std::string_view what;
  std::string_view instead;
};

constexpr Refusal kRefusals[] = {
    {"TYPE|DOMAIN", "user-defined types", "Use a built-in type, such as TEXT for an enumeration."},
    {"TRIGGER", "triggers", "Use a dynamic table, or a task on a stream."},
    {"POLICY", "Postgres's policies", "Use CREATE ROW ACCESS POLICY."},
    {"EXTENSION", "extensions", "Leave it out."},
    {"MACRO", "macros", "Use CREATE FUNCTION with a SQL body."},
    {"EXTERNAL FUNCTION", "external functions", "Write the function in SQL or Python."},
    {"ALERT", "alerts", "Use a task, whose failures reach the server's webhook."},
    {"CORTEX", "Cortex services", "Leave it out."},
    {"SHARE", "shares", "Publish the table with PUBLISH_TO."},
    {"STREAMLIT|NOTEBOOK", "apps and notebooks", "Leave it out."},
};

/// Consumes the kind of an object that Ingot does not keep, and returns it; null for any other.
const IgnoredKind* accept_ignored_kind(Cursor& in) {
  // A lone word may be the name of a schema or a table, as in USE warehouse.
  if (in.peek(1).is(". ;") || in.peek(1).kind == TokenKind::End) return nullptr;
  for (const auto& kind : kIgnoredKinds) {
    for (const auto& pattern : split(kind.patterns, ',')) {
      if (in.accept(pattern)) return &kind;
    }
  }
  return nullptr;
}

}  // namespace

std::optional<StatementParser::Action> StatementParser::index_statement() {
  if (in_.accept("CREATE UNIQUE INDEX")) {
    diagnostic(Diagnostic::Level::Warning, "no index is made, and uniqueness is not enforced");
  } else if (in_.accept("CREATE|ALTER|DROP INDEX") || in_.accept("COMMENT ON INDEX") ||
             in_.accept("REINDEX")) {
    diagnostic(Diagnostic::Level::Notice,
               "statements about indexes have no effect: Ingot builds those that it needs");
  } else if (in_.accept("ANALYZE|VACUUM")) {
    diagnostic(Diagnostic::Level::Notice,
               upper(in_.previous().text) + " has no effect: Ingot does that by itself");
  } else {
    return std::nullopt;
  }
  rest();
  return NoEffect{};
}

void StatementParser::refuse_foreign_statement() const {
  if (in_.sees("PREPARE"))
    throw unsupported("PREPARE is not supported", "Prepare the statement through the driver.",
                      in_.offset());
  if (in_.sees("LOCK"))
    throw unsupported("LOCK is not supported", "SELECT ... FOR UPDATE locks a table.",
                      in_.offset());
  if (in_.sees("DO"))
    throw unsupported("DO is not supported", "Write the block in Snowflake Scripting.",
                      in_.offset());
  if (in_.sees("WITH") && in_.peek(2).is("AS") && in_.peek(3).is("PROCEDURE"))
    throw unsupported("anonymous procedures are not supported",
                      "Use CREATE TEMPORARY PROCEDURE, or a block.", in_.offset());
}

// SHOW and DESC of objects that are not kept give no rows.
std::optional<StatementParser::Action> StatementParser::foreign_listing() {
  const size_t start = in_.position();
  const bool shows = in_.next().is("SHOW");
  if (shows) {
    in_.accept("TERSE");
    while (
        in_.accept("STORAGE|NOTIFICATION|API|SECURITY|CATALOG|EXTERNAL|ACCESS|"
                   "AGGREGATION|PROJECTION|NETWORK|RESOURCE|DATABASE")) {
    }
  }
  if (shows ? !in_.accept("INTEGRATIONS|CONNECTIONS|ROLES|POLICIES|MONITORS|"
                          "VCLUSTERS|INDEX|INDEXES")
            : accept_ignored_kind(in_) == nullptr) {
    in_.rewind(start);
    return std::nullopt;
  }
  diagnostic(Level::Notice,
             "there is nothing to show, as Ingot does not keep objects of this kind");
  rest();
  return Show{shows ? "ignored objects" : "ignored properties"};
}

std::optional<StatementParser::Action> StatementParser::foreign_statement() {
  refuse_foreign_statement();
  if (in_.sees("SHOW|DESCRIBE|DESC")) return foreign_listing();
  const size_t start = in_.position();
  if (!in_.accept("CREATE|ALTER|DROP|USE|EXECUTE")) return std::nullopt;
  in_.accept("OR REPLACE|ALTER");
  if (const IgnoredKind* kind = accept_ignored_kind(in_)) {
    const bool reaches_out = in_.previous().is("CONNECTION INTEGRATION");
    diagnostic(kind->level,
               std::string(kind->message) + (reaches_out ? std::string(". ") + kCredentials : ""));
    rest();
    return NoEffect{};
  }
  for (const auto& refusal : kRefusals) {
    if (!in_.previous().is("USE") && in_.sees(refusal.pattern)) {
      throw unsupported(std::string(refusal.what) + " are not supported",
                        std::string(refusal.instead), in_.offset());
    }
  }
  in_.rewind(start);
  return std::nullopt;
}

}  // namespace ingot::sql
