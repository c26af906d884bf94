#include "project/step.h"

#include "base/ranges.h"
#include "contract/model/contract.h"

namespace ingot::project {
namespace {

template <typename Body>
std::optional<Body> body_of_pipe(const Step& step) {
  const auto* create = step.as<sql::Create>();
  if (!create || create->kind != Kind::Pipe) return std::nullopt;
  const sql::Statement body = sql::parse_statement(create->body, step.parsed.dialect);
  const auto* found = std::get_if<Body>(&body.action);
  return found ? std::optional(*found) : std::nullopt;
}

}  // namespace

// A contract's pipe is generated SQL, so its errors point at the contract's line.
Place Step::place(Offset offset) const {
  if (!contract || kind != Kind::Pipe) return Place::in(source, parsed.text, line, offset);
  return Place::in(source, split(contract->text, '\n').at(line - 1), line, kNoOffset);
}

std::optional<sql::CopyInto> Step::copy() const {
  if (const auto* own = as<sql::CopyInto>()) return *own;
  return body_of_pipe<sql::CopyInto>(*this);
}

std::optional<sql::LiveSource> Step::live_source() const {
  return body_of_pipe<sql::LiveSource>(*this);
}

sql::Name Step::qualified(const sql::Name& name, Kind of) const {
  const size_t parts = sql::is_top_level(of) ? 1 : of == Kind::Schema ? 2 : 3;
  const auto missing = static_cast<ptrdiff_t>(parts - std::min(parts, name.parts.size()));
  return {concatenated(Strings(scope.begin(), scope.begin() + missing), name.parts), name.offset,
          name.signature};
}

catalog::ObjectPtr Step::find(const catalog::Catalog& catalog, const Strings& name, Kind of) const {
  return catalog.find(qualified({name}, of), of, catalog::kDefaultSchema);
}

void Step::enter(session::Session& session, const catalog::Catalog& catalog) const {
  session::State& state = session.state();
  state.schema = catalog.get({scope}, Kind::Schema, catalog::kDefaultSchema)->id;
  state.folder = std::filesystem::absolute(folder.empty() ? "." : folder).lexically_normal();
  state.time_zone = time_zone;
  state.week = week;
}

std::string key_of(const sql::Name& qualified, Kind kind) {
  Strings parts = mapped(qualified.parts, lower);
  if (parts.size() > 1 && parts[1] == "main") parts[1] = catalog::kPublic;
  const bool is_relation = kind == Kind::DynamicTable || kind == Kind::View || kind == Kind::Stream;
  return to_string(is_relation ? Kind::Table : kind) + "\n" + join(parts, "\n");
}

std::string signature_of(const std::string& text, const Step& step) {
  const std::string week = step.week == sql::WeekRules()
                               ? ""
                               : std::to_string(step.week.start) + std::to_string(step.week.policy);
  // A clone of the database has the same definitions.
  const Strings scope{same_name(step.scope[0], step.run_database) ? "ingot" : step.scope[0],
                      step.scope[1]};
  return stable_hash(join({signature_of(text, step.parsed.dialect), lower(join(scope, ".")),
                           step.time_zone + week, to_string(step.parsed.dialect)},
                          " "));
}

std::string signature_of(const std::string& text, sql::Dialect dialect) {
  sql::Cursor in({text}, dialect);
  std::string spelled;
  while (!in.at_end()) {
    if ((in.position() == 1 && in.accept("OR REPLACE|ALTER")) || in.accept("IF NOT EXISTS") ||
        in.accept(";"))
      continue;
    // The keys of a VARIANT path keep their case.
    const bool is_key =
        in.previous().is(":") || (in.previous().is(".") && spelled.ends_with("\1\n."));
    const sql::Token& token = in.next();
    const bool keeps_case = token.kind == sql::TokenKind::String || is_key || in.sees(":=") ||
                            (in.sees(":") && in.peek(1).kind != sql::TokenKind::Word);
    spelled += "\n" +
               (token.kind == sql::TokenKind::String ? "'" + std::to_string(token.text.size()) + "'"
                                                     : "") +
               (keeps_case ? token.text : lower(token.text)) +
               (is_key || token.is("]") ? "\1" : "");
  }
  return stable_hash(spelled);
}

bool loads_files(const Step& step) {
  return (step.role == Role::Load || step.role == Role::Definition) && step.copy();
}

}  // namespace ingot::project
