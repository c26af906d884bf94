#pragma once

#include "project/source.h"

namespace ingot::contract {
class Contract;
}

namespace ingot::project {

using catalog::Kind;

/// How a project run treats a statement.
enum class Role {
  Definition,
  /// DML, which runs once.
  Seed,
  /// ALTER ... SET or COMMENT ON, which runs again when its object is redefined.
  Setting,
  /// A GRANT, a REVOKE, or the attaching of a policy or a tag. These are applied together, last.
  Access,
  /// A COPY INTO, which loads new files as a pipe does.
  Load,
  /// PUT.
  Upload,
  /// USE and SET, which hold for the rest of their file.
  Context,
  /// A statement that is not run: it changes nothing, or the run does its work anyway.
  Idle,
  /// A statement such as DROP, which makes sense only in a script.
  Imperative,
};

/// One statement of a project.
struct Step {
  session::Parsed parsed;
  Role role = Role::Idle;
  std::string source;
  int line = 0;
  std::string folder;
  std::string time_zone = "UTC";
  sql::WeekRules week;
  /// The current database and schema.
  Strings scope{"ingot", catalog::kPublic};
  /// The database on which the project is run.
  std::string run_database = "ingot";
  /// The fully qualified name of the object that the step defines, writes or alters.
  sql::Name subject;
  Kind kind = Kind::Table;
  /// Whether the step was added for a schema that the project needs but does not define.
  bool is_implied = false;
  /// The contract that the step defines or loads files for; else null.
  std::shared_ptr<const contract::Contract> contract;
  /// For a contract that has been renamed: the former name of each of its tables.
  std::map<Strings, Strings> renames;
  /// Why the contract is refused, unless --rebuild names it.
  std::optional<Error> refusal;
  /// The variables in the name of the contract's table.
  std::map<std::string, std::string> name_variables;
  /// Whether the step's text uses the variable env.
  bool uses_env = false;

  /// Indexes of the steps that must come first, and of those whose rows this step should see.
  std::vector<size_t> needs;
  std::vector<size_t> follows;
  /// A run applies, loads and refreshes in rounds. A step is in a later round if it needs rows that
  /// an earlier round commits.
  int round = 0;

  Place place(Offset offset = kNoOffset) const;
  /// The statement as an `Action`; null if it is of another kind.
  template <typename Action>
  const Action* as() const {
    return std::get_if<Action>(&parsed.statement.action);
  }
  /// The step's COPY, or the one that its pipe runs.
  std::optional<sql::CopyInto> copy() const;
  /// What the step's pipe reads, if that is PostgreSQL or Kafka.
  std::optional<sql::LiveSource> live_source() const;
  /// Whether the step defines a contract's tables, rather than one of its pipes.
  bool is_contract() const { return contract && kind == Kind::DynamicTable; }
  /// `name` fully qualified by the step's scope.
  sql::Name qualified(const sql::Name& name, Kind of) const;
  /// The object of that name in the step's scope; null if there is none.
  catalog::ObjectPtr find(const catalog::Catalog& catalog, const Strings& name,
                          Kind of = Kind::Table) const;
  /// Gives the session this step's schema, folder and time zone.
  void enter(session::Session& session, const catalog::Catalog& catalog) const;
};

using Steps = std::vector<Step>;

/// Whether the step is a COPY or a pipe that loads new files at each run.
bool loads_files(const Step& step);
/// A map key that is equal for names that mean the same object.
std::string key_of(const sql::Name& qualified, Kind kind);

/// A hash that ignores layout, comments, case, OR REPLACE and IF NOT EXISTS.
std::string signature_of(const std::string& text, sql::Dialect dialect);
/// Also covers the step's schema, time zone and dialect, on which the text's meaning depends.
std::string signature_of(const std::string& text, const Step& step);

}  // namespace ingot::project
