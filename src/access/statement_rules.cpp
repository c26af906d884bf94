#include "access/statement_rules.h"

#include <fmt/format.h>

#include "access/privileges.h"
#include "access/protection.h"
#include "base/ranges.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::access {
namespace {

constexpr const char* kOwnership = "OWNERSHIP";
constexpr const char* kRead = "READ USAGE";

/// One rule for each kind of statement. A kind without a rule does not compile.
struct Rules {
  const Rights& rights;
  const catalog::Catalog& names;
  const catalog::SearchPath& path;
  sql::Dialect dialect;

  ObjectPtr seen(const sql::Name& name, Kind kind) const {
    return rights.get(names, name, kind, path);
  }

  ObjectPtr need(std::string_view privileges, const sql::Name& name,
                 Kind kind = Kind::Table) const {
    ObjectPtr object = seen(name, kind);
    rights.require(*object, privileges, name.offset);
    return object;
  }

  // IF EXISTS skips only what is really not there, since the statement itself sees every object.
  bool is_absent(bool if_exists, const sql::Name& name, Kind kind) const {
    return if_exists && !names.find(name, kind, path);
  }

  void need_unprotected(const Object& table, const std::string& action) const {
    const auto holds_protected = [&](const auto& entry) {
      return entry.second->parent == table.id && is_protected(rights, *entry.second);
    };
    if (table.kind == Kind::Schema ? std::ranges::any_of(names.objects(), holds_protected)
                                   : is_protected(rights, table))
      throw Error(ErrorKind::Denied,
                  fmt::format("permission denied: {} has policies, which {} would get around",
                              table.name, action),
                  "The warehouse's owner can do it.");
  }

  void need_every_row(const Object& table, const std::string& action) const {
    if (!protection_of(rights, table).filters.empty()) need_unprotected(table, action);
  }

  ObjectPtr container_for(const sql::Name& name, Kind kind) const {
    if (sql::is_top_level(kind)) return names.find(catalog::kAccount);
    if (name.parts.size() == 1) return names.find(names.parent_for(name, kind, path.schema));
    return seen({{name.parts.begin(), name.parts.end() - 1}, name.offset},
                kind == Kind::Schema ? Kind::Database : Kind::Schema);
  }

  void need_to_create(const sql::Name& name, Kind kind) const {
    const ObjectPtr container = container_for(name, kind);
    if (container->kind != Kind::Account) rights.require(*container, "USAGE", name.offset);
    rights.require(*container, privilege_to_create(kind), name.offset);
  }

  void need_formats(const sql::FileOptions& options) const {
    for (const auto& option : options) {
      if (option.key == "FORMAT_NAME")
        need("USAGE", {option.values, option.offset}, Kind::FileFormat);
    }
  }

  // Everyone would share the user stage, and a table's stage holds its rows without its policies.
  void need_files(std::string_view privileges, const sql::FileQuery& files) const {
    using Area = sql::FileSource::Area;
    const sql::FileSource& source = files.source;
    if (source.form == sql::FileSource::Form::Path || source.area == Area::User) {
      rights.require_admin("use the user stage or a path");
    } else if (source.area == Area::Table) {
      need_unprotected(*need(kOwnership, source.volume), "its stage");
    } else {
      need(privileges, source.volume, Kind::Volume);
    }
    need_formats(files.options);
  }

  bool reads_columns(const sql::Update& update) const {
    const auto is_read = [&](const sql::Assignment& assignment) {
      return sql::mentions(sql::parse_expr(assignment.value, dialect), [](const sql::Expr& node) {
        return node.kind == sql::ExprKind::Name || node.kind == sql::ExprKind::Star ||
               node.kind == sql::ExprKind::Position || node.query;
      });
    };
    return !update.where.empty() || !update.from.empty() ||
           std::ranges::any_of(update.assignments, is_read);
  }

  void need_to_write(const sql::Insert& insert, const sql::Name& name) const {
    need("INSERT", name);
    if (insert.overwrite) need_unprotected(*need("DELETE", name), "INSERT OVERWRITE");
  }
  void need_to_write(const sql::Update& update, const sql::Name& name) const {
    need("UPDATE", name);
    if (reads_columns(update)) need("SELECT", name);
  }
  void need_to_write(const sql::Delete& remove, const sql::Name& name) const {
    const ObjectPtr table = need(remove.truncates ? "TRUNCATE" : "DELETE", name);
    if (remove.truncates) need_every_row(*table, "TRUNCATE");
    if (!remove.where.empty() || !remove.from.empty()) need("SELECT", name);
  }
  void need_to_write(const sql::Merge& merge, const sql::Name& name) const {
    constexpr const char* kNeeded[] = {"UPDATE", "DELETE", "INSERT", "SELECT"};
    for (const auto& clause : merge.clauses) need(kNeeded[static_cast<int>(clause.then)], name);
    need("SELECT", name);
  }

  void need_to_alter(const Object& object, const sql::alter::Action& action) const {
    namespace alter = sql::alter;
    if (const auto* rename = std::get_if<alter::Rename>(&action);
        rename && rename->to.parts.size() > 1) {
      need_to_create(rename->to, object.kind);
      need_unprotected(object, "moving it");
    }
    if (const auto* swap = std::get_if<alter::Swap>(&action)) {
      const ObjectPtr other = need(kOwnership, swap->with, object.kind);
      for (const Object* moved : {&object, other.get()}) {
        if (other->parent != object.parent) need_unprotected(*moved, "moving it");
      }
    }
    if (std::holds_alternative<alter::DropColumn>(action))
      need_unprotected(object, "dropping a column");
    // Such a change can reveal stored values by failing, or alter what a tag's policy covers.
    if (const auto* change = std::get_if<alter::ChangeColumn>(&action);
        change && (change->type || change->not_null || change->name))
      need_unprotected(object, "changing a column");
  }

  // Users may change their own login, but not with a token, which could then extend its own life.
  bool is_own_login(const sql::Name& user) const {
    const ObjectPtr named = user.parts.empty() ? nullptr : names.find(user, Kind::User, path);
    return (user.parts.empty() || (named && named->id == rights.actor().user)) &&
           rights.actor().user != 0 && rights.actor().token.empty();
  }

  void need_user(const sql::Name& name) const {
    if (name.parts.empty())
      throw Error(ErrorKind::Denied, "permission denied: this login cannot change its own user");
    const ObjectPtr user = names.find(name, Kind::User, path);
    if (user && user->id == catalog::kOwnerUser)
      throw denied("change the owner's login", name.offset);
    need(kOwnership, name, user ? Kind::User : Kind::Role);
  }

  // These name objects only in queries, or are checked step by step.
  void operator()(const sql::NoEffect& /*statement*/) const {}
  void operator()(const sql::Select& /*statement*/) const {}
  void operator()(const sql::Explain& /*statement*/) const {}
  void operator()(const sql::SetVariables& /*statement*/) const {}
  void operator()(const sql::TransactionControl& /*statement*/) const {}
  void operator()(const sql::Savepoint& /*statement*/) const {}
  void operator()(const sql::Scripted& /*statement*/) const {}
  // access::Editor checks each object that GRANT and Attach change. USE ROLE and ShowAccess check
  // for themselves.
  void operator()(const sql::Grant& /*statement*/) const {}
  void operator()(const sql::Attach& /*statement*/) const {}
  void operator()(const sql::UseRole& /*statement*/) const {}
  void operator()(const sql::ShowAccess& /*statement*/) const {}

  void operator()(const sql::CopyTo& /*statement*/) const {
    throw denied("write the server's files");
  }
  void operator()(const sql::PutFiles& /*statement*/) const {
    throw denied("reach the server's files");
  }
  void operator()(const sql::Backup& /*statement*/) const {
    throw denied("write the server's files");
  }
  void operator()(const sql::Checkpoint& /*statement*/) const {
    rights.require_admin("run CHECKPOINT");
  }
  void operator()(const sql::Erase& /*statement*/) const { rights.require_admin("run ERASE"); }

  void operator()(const sql::SetSettings& set) const {
    if (set.find("threads memory_limit executor")) throw denied("change the engine's settings");
  }

  void operator()(const sql::Write& write) const {
    const sql::Name& name = write.target.table;
    if (is_absent(write.if_exists, name, Kind::Table)) return;
    std::visit([&](const auto& action) { need_to_write(action, name); }, write.action);
    if (!write.returning.empty()) need_unprotected(*need("SELECT", name), "RETURNING");
  }

  void operator()(const sql::MultiInsert& insert) const {
    for (const auto& branch : insert.branches) {
      for (const auto& into : branch.targets)
        need_to_write(sql::Insert{.overwrite = insert.overwrite}, into.table);
    }
  }

  void operator()(const sql::Create& create) const {
    if (create.kind == Kind::Connection) return rights.require_admin("name a server");
    if (!create.cloned_container.parts.empty())
      rights.require_admin("clone a schema or a database");
    if (create.lifetime == sql::Lifetime::Permanent) {
      need_to_create(create.name, create.kind);
    } else if (create.name.parts.size() > 1) {
      rights.require(*container_for(create.name, create.kind), "USAGE", create.name.offset);
    }
    const ObjectPtr existing =
        names.find(create.name, create.kind, {path.schema, {}, path.session});
    const bool takes_over =
        create.if_exists == sql::IfExists::Replace || create.if_exists == sql::IfExists::Alter;
    const auto lasting = names.find(create.name, create.kind, path.schema);
    const ObjectPtr replaced = create.lifetime == sql::Lifetime::Permanent ? lasting
                               : existing && existing->session != 0        ? existing
                                                                           : nullptr;
    if (replaced && takes_over) rights.require(*replaced, kOwnership, create.name.offset);
    if (replaced && create.if_exists == sql::IfExists::Alter)
      need_unprotected(*replaced, "CREATE OR ALTER");
    need_formats(create.file_options);
    if (create.kind == Kind::Pipe)
      std::visit(*this, sql::parse_statement(create.body, dialect).action);
  }

  void operator()(const sql::Drop& drop) const {
    for (const auto& name : concatenated({drop.name}, drop.others)) {
      const Kind kind =
          drop.kind == Kind::Role && !names.find(name, Kind::Role, path) ? Kind::User : drop.kind;
      if (!is_absent(drop.if_exists, name, kind)) need(kOwnership, name, kind);
    }
  }

  void operator()(const sql::Undrop& undrop) const {
    need_to_create(undrop.name, undrop.kind);
    const ObjectId parent = names.parent_for(undrop.name, undrop.kind, path.schema);
    for (const auto& [id, object] : names.objects()) {
      if (object->was_dropped() && object->parent == parent &&
          same_name(object->name, undrop.name.parts.back()))
        rights.require(*object, kOwnership, undrop.name.offset);
    }
  }

  void operator()(const sql::Alter& alter) const {
    const auto sets_only = [&](std::string_view keys) {
      return std::ranges::all_of(alter.actions, [&](const sql::alter::Action& action) {
        const auto* set = std::get_if<sql::alter::SetOptions>(&action);
        return set ? std::ranges::all_of(
                         set->options,
                         [&](const sql::Option& option) { return is_one_of(option.key, keys); })
                   : std::holds_alternative<sql::alter::Suspend>(action) ||
                         std::holds_alternative<sql::alter::Resume>(action);
      });
    };
    if (sql::is_principal(alter.kind)) {
      const bool is_personal =
          alter.kind == Kind::User || !names.find(alter.name, Kind::Role, path);
      if (!is_personal) return static_cast<void>(need(kOwnership, alter.name, Kind::Role));
      if (!is_own_login(alter.name) ||
          !sets_only("PASSWORD DEFAULT_ROLE DEFAULT_NAMESPACE DEFAULT_SECONDARY_ROLES "
                     "DEFAULT_WAREHOUSE DIALECT"))
        need_user(alter.name);
      return;
    }
    if (is_absent(alter.if_exists, alter.name, alter.kind)) return;
    const bool operates = sets_only("PIPE_EXECUTION_PAUSED TARGET_LAG WAREHOUSE") &&
                          (alter.kind != Kind::Task || sets_only(""));
    const ObjectPtr object = need(operates ? "OPERATE" : kOwnership, alter.name, alter.kind);
    for (const auto& action : alter.actions) need_to_alter(*object, action);
  }

  void operator()(const sql::ChangeToken& change) const {
    if (!is_own_login(change.user)) need_user(change.user);
  }

  void operator()(const sql::Refresh& refresh) const {
    if (refresh.which != sql::Refresh::Which::Named) rights.require_admin("refresh every table");
    for (const auto& name : refresh.tables) {
      if (!is_absent(refresh.if_exists, name, Kind::DynamicTable))
        need("OPERATE", name, Kind::DynamicTable);
    }
  }

  void operator()(const sql::RefreshView& refresh) const {
    need("OPERATE", refresh.view, Kind::DynamicTable);
  }
  void operator()(const sql::ExecuteTask& execute) const {
    need("OPERATE", execute.task, Kind::Task);
  }

  // EXPLAIN REFRESH and VERIFY reveal sources that only the table's definition may read.
  void need_to_inspect(const sql::Name& name) const {
    const ObjectPtr table = need("MONITOR OPERATE", name, Kind::DynamicTable);
    if (!rights.acts_for(table->definition))
      rights.require_admin("inspect a table that runs with other rights");
  }
  void operator()(const sql::ExplainRefresh& explain) const { need_to_inspect(explain.table); }
  void operator()(const sql::Verify& verify) const {
    verify.table ? need_to_inspect(*verify.table) : rights.require_admin("verify every table");
  }

  void operator()(const sql::Restore& restore) const {
    need_unprotected(*need(kOwnership, restore.table), "RESTORE");
  }

  void operator()(const sql::Show& show) const {
    if (show.container && show.container_kind) seen(*show.container, *show.container_kind);
    if (show.what == "partitions" && show.container)
      need_unprotected(*need("SELECT", *show.container), "SHOW PARTITIONS");
  }

  void operator()(const sql::Describe& describe) const {
    const Strings& parts = describe.name.parts;
    if (describe.kind == Kind::Table && parts.size() > 1 &&
        catalog::is_reserved_schema(parts[parts.size() - 2]) && !describe.history)
      return;
    const bool is_relation = describe.kind == Kind::DynamicTable || describe.kind == Kind::View;
    seen(describe.name, is_relation ? Kind::Table : describe.kind);
    if (describe.history) need_every_row(*need("SELECT", describe.name), "DESC HISTORY");
  }

  void operator()(const sql::Use& use) const {
    need("USAGE", use.name,
         use.kind.value_or(rights.find(names, use.name, Kind::Database, path) ? Kind::Database
                                                                              : Kind::Schema));
    if (!use.kind && names.find(use.name, Kind::Database, path))
      need("USAGE", use.name, Kind::Database);
  }

  // Some options remove what earlier loads brought, and some delete or move the files.
  void operator()(const sql::CopyInto& copy) const {
    const auto says = [&](std::string_view keys) {
      return std::ranges::any_of(copy.files.options, [&](const sql::FileOption& option) {
        return is_one_of(option.key, keys);
      });
    };
    need_to_write(sql::Insert{.overwrite = copy.overwrite || says("ON_CHANGE SNAPSHOTS")},
                  copy.table);
    need_files(kRead, copy.files);
    if (says("VALIDATION_MODE")) need_unprotected(*need("SELECT", copy.table), "VALIDATION_MODE");
    if (says("PURGE")) need_files("WRITE", copy.files);
  }

  // Replicas that do not exist yet are checked when the pipe makes them.
  void operator()(const sql::LiveSource& source) const {
    source.connection.parts.empty()
        ? rights.require_admin("name a server")
        : static_cast<void>(need("USAGE", source.connection, Kind::Connection));
    need_formats(source.options);
    if (source.kind == sql::LiveSource::Kind::Tables)
      return need_to_create({concatenated(source.target.parts, {""}), source.target.offset},
                            Kind::Table);
    if (!names.find(source.target, Kind::Table, path))
      return need_to_create(source.target, Kind::Table);
    const bool removes =
        source.kind == sql::LiveSource::Kind::Query || !source.option("ENVELOPE").empty();
    need_to_write(sql::Insert{.overwrite = removes}, source.target);
  }

  void operator()(const sql::Trace& trace) const {
    need("SELECT", trace.table);
    if (trace.source) need("SELECT", *trace.source);
  }
  void operator()(const sql::Subscribe& subscribe) const { need("SELECT", subscribe.table); }
  void operator()(const sql::FileQuery& files) const { need_files(kRead, files); }
  void operator()(const sql::ListFiles& list) const { need_files(kRead, list.files); }
  void operator()(const sql::Unload& unload) const { need_files("WRITE", unload.target); }
  void operator()(const sql::RemoveFiles& remove) const { need_files("WRITE", remove.files); }

  void operator()(const sql::RunPipe& run) const {
    if (!run.pipe) return rights.require_admin("run every pipe");
    need(run.task == sql::RunPipe::Task::Load ? "OPERATE" : kOwnership, *run.pipe, Kind::Pipe);
  }
};

bool only_reads(const sql::Statement& statement) {
  const auto* set = std::get_if<sql::SetSettings>(&statement.action);
  return std::holds_alternative<sql::Select>(statement.action) ||
         std::holds_alternative<sql::Subscribe>(statement.action) ||
         std::holds_alternative<sql::Trace>(statement.action) ||
         std::holds_alternative<sql::TransactionControl>(statement.action) ||
         std::holds_alternative<sql::Savepoint>(statement.action) ||
         (set && std::ranges::all_of(set->settings, [](const sql::Setting& setting) {
            return is_one_of(setting.name.text(),
                             "timezone statement_timeout statement_timeout_in_seconds week_start "
                             "week_of_year_policy");
          }));
}

}  // namespace

void authorize(const Rights& rights, const catalog::Catalog& names, const catalog::SearchPath& path,
               const sql::Statement& statement, sql::Dialect dialect) {
  if (rights.actor().is_owner()) return;
  if (rights.only_queries() && !only_reads(statement)) throw denied("do anything but read");
  std::visit(Rules{rights, names, path, dialect}, statement.action);
}

}  // namespace ingot::access
