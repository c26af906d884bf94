#include "base/ranges.h"
#include "sql/statements/parser.h"

// The members of StatementParser for GRANT, REVOKE and SHOW GRANTS.

namespace ingot::sql {
namespace {

constexpr std::pair<std::string_view, ObjectKind> kPlurals[] = {
    {"TABLES", ObjectKind::Table},
    {"DYNAMIC TABLES", ObjectKind::DynamicTable},
    {"MATERIALIZED VIEWS", ObjectKind::DynamicTable},
    {"VIEWS", ObjectKind::View},
    {"SCHEMAS", ObjectKind::Schema},
    {"STREAMS", ObjectKind::Stream},
    {"FUNCTIONS|ROUTINES", ObjectKind::Function},
    {"PROCEDURES", ObjectKind::Procedure},
    {"STAGES|VOLUMES", ObjectKind::Volume},
    {"FILE FORMATS", ObjectKind::FileFormat},
    {"PIPES", ObjectKind::Pipe},
    {"SEQUENCES", ObjectKind::Sequence},
    {"TASKS", ObjectKind::Task},
    {"ROLES", ObjectKind::Role},
    {"USERS", ObjectKind::User},
    {"MASKING POLICIES", ObjectKind::MaskingPolicy},
    {"ROW ACCESS POLICIES", ObjectKind::RowAccessPolicy},
    {"TAGS", ObjectKind::Tag}};

ObjectKind plural_kind(Cursor& in) {
  for (const auto& [pattern, kind] : kPlurals) {
    if (in.accept(pattern)) return kind;
  }
  throw in.expected("TABLES, VIEWS or another kind of object that Ingot keeps");
}

Strings privileges_in(Cursor& in) {
  Strings privileges;
  do {
    Strings words;
    while (in.peek().is_name() && !in.sees("ON")) words.push_back(upper(in.identifier()));
    if (in.sees("("))
      throw unsupported("privileges on single columns are not supported",
                        "Use a masking policy or a view.", in.offset());
    if (words.empty()) throw in.expected("a privilege");
    privileges.push_back(words[0] == "ALL" ? "ALL" : join(words, "_"));
  } while (in.accept(","));
  return privileges;
}

}  // namespace

Grantee StatementParser::grantee() {
  if (in_.sees("SHARE|APPLICATION|DATABASE") && in_.peek(1).is_name())
    throw unsupported("shares, applications and database roles are not supported",
                      "Grant to a role.", in_.offset());
  const bool says_kind = in_.peek(1).is_name() && in_.accept("ROLE|GROUP|USER");
  if (!says_kind) return {std::nullopt, in_.name()};
  const ObjectKind kind = in_.previous().is("USER") ? ObjectKind::User : ObjectKind::Role;
  return {kind, in_.name()};
}

void StatementParser::granted_objects(Grant& grant) {
  if (in_.peek(1).is_name() && in_.accept("ALL|FUTURE")) {
    grant.scope = in_.previous().is("ALL") ? Grant::Scope::All : Grant::Scope::Future;
    grant.kind = plural_kind(in_);
    in_.expect("IN SCHEMA|DATABASE");
    if (in_.previous().is("DATABASE")) grant.container_kind = ObjectKind::Database;
    grant.names = in_.names();
    return;
  }
  const bool is_bare = in_.peek(1).is(". , TO FROM") && !in_.sees("ACCOUNT");
  grant.kind = is_bare ? ObjectKind::Table : required_object_kind();
  do {
    grant.names.push_back(object_name(grant.kind));
  } while (in_.accept(","));
}

void StatementParser::grant_ending(Grant& grant) {
  in_.expect(grant.verb == Grant::Verb::Grant ? "TO" : "FROM");
  do {
    grant.grantees.push_back(grantee());
  } while (in_.accept(","));
  grant.covers_all_relations = in_.dialect() != Dialect::Snowflake || !grant.grantees[0].kind;
  grant.has_option = grant.has_option || in_.accept("WITH GRANT|ADMIN OPTION");
  grant.revokes_current_grants = in_.accept("REVOKE CURRENT GRANTS");
  in_.accept("COPY CURRENT GRANTS");
  if (in_.accept("GRANTED BY")) in_.identifier();
  in_.accept("CASCADE|RESTRICT");
  if (!in_.at_end() && !in_.sees(";")) throw in_.expected("the end of the statement");
}

Grant StatementParser::grant_start() {
  in_.expect("GRANT|REVOKE");
  Grant grant{in_.previous().is("GRANT") ? Grant::Verb::Grant : Grant::Verb::Revoke};
  grant.has_option = grant.verb == Grant::Verb::Revoke && in_.accept("GRANT|ADMIN OPTION FOR");
  return grant;
}

Grant StatementParser::grant() {
  Grant result = grant_start();
  const size_t start = in_.position();
  in_.until({"ON|TO|FROM"});
  const bool names_roles = !in_.sees("ON");
  in_.rewind(start);
  if (names_roles) {
    if (in_.peek(1).is_name() && !in_.peek(1).is("TO FROM")) in_.expect("ROLE");
    std::tie(result.privileges, result.kind, result.names) =
        std::tuple(Strings{"USAGE"}, ObjectKind::Role, in_.names());
  } else {
    result.privileges = privileges_in(in_);
    in_.expect("ON");
    granted_objects(result);
  }
  grant_ending(result);
  return result;
}

// Postgres's spelling of ON FUTURE.
Grant StatementParser::default_privileges() {
  if (in_.sees("FOR ROLE|USER"))
    throw syntax_error("default privileges cannot depend on who makes an object", in_.offset(),
                       "Without FOR ROLE, they cover all that is made in the schema.");
  if (!in_.accept("IN SCHEMA")) throw unsupported("ALTER DEFAULT PRIVILEGES needs IN SCHEMA");
  const std::vector<Name> schemas = in_.names();
  Grant result = grant_start();
  result.privileges = privileges_in(in_);
  in_.expect("ON");
  std::tie(result.scope, result.kind, result.names) =
      std::tuple(Grant::Scope::Future, plural_kind(in_), schemas);
  grant_ending(result);
  result.covers_all_relations = true;
  return result;
}

// Scripts grant much that Ingot has no use for, such as the use of a warehouse.
StatementParser::Action StatementParser::grant_if_known() try {
  return in_.accept("ALTER DEFAULT PRIVILEGES") ? default_privileges() : grant();
} catch (const Error& error) {
  // A REVOKE of something that Ingot does keep must not seem to have worked.
  Cursor read(in_.since(0), in_.dialect());
  read.until({"FROM"});
  if (error.kind() == ErrorKind::Syntax && !read.at_end()) throw;
  diagnostic(Diagnostic::Level::Warning,
             "this statement has no effect, and is not enforced: " + error.message());
  rest();
  return NoEffect{};
}

Grant StatementParser::new_owner(ObjectKind kind, Name name) {
  return {.privileges = {"OWNERSHIP"},
          .kind = kind,
          .names = {std::move(name)},
          .grantees = {grantee()}};
}

std::optional<ShowAccess> StatementParser::show_access() {
  using What = ShowAccess::What;
  const size_t start = in_.position();
  in_.expect("SHOW");
  in_.accept("TERSE");
  ShowAccess show;
  if (in_.accept("USER PATS") || in_.accept("USER PROGRAMMATIC ACCESS TOKENS")) {
    show.what = What::Tokens;
    if (in_.accept("FOR USER")) show.name = in_.name();
  } else if (in_.accept("GRANTS") || in_.accept("FUTURE GRANTS")) {
    const bool is_future = in_.position() > start + 2;
    show.what = in_.sees("ON")   ? What::GrantsOn
                : in_.sees("OF") ? What::GrantsOf
                : in_.sees("IN") ? What::FutureIn
                : is_future      ? What::FutureTo
                                 : What::GrantsTo;
    if (!in_.accept("ON|OF|IN|TO")) return show;
    const bool is_bare =
        (in_.peek(1).is(". ;") || in_.peek(1).kind == TokenKind::End) && !in_.sees("ACCOUNT");
    show.kind = is_bare ? ObjectKind::Table : required_object_kind();
    show.name = object_name(show.kind);
  } else if (in_.sees("ROLES|USERS|TAGS") || in_.sees("MASKING POLICIES") ||
             in_.sees("ROW ACCESS POLICIES")) {
    show.kind = plural_kind(in_);
    Show clauses;
    show_clauses(clauses);
    show.name = clauses.container.value_or(Name());
    show.filter = clauses.filter;
  } else {
    in_.rewind(start);
    return std::nullopt;
  }
  return show;
}

}  // namespace ingot::sql
