#include "project/definitions.h"

#include "access/passwords.h"
#include "base/ranges.h"
#include "contract/materialize/tables.h"
#include "refresh/compile/evolution.h"
#include "refresh/nodes/results.h"
#include "session/ddl/incompatible_change.h"
#include "session/ddl/options.h"
#include "sql/build.h"
#include "storage/versions.h"

namespace ingot::project {
namespace {

using catalog::Object;
using catalog::ObjectPtr;
using sql::IfExists;

std::string body_signature_of(const Step& step) {
  const sql::Create& create = *step.as<sql::Create>();
  std::string text = create.body.text + "\n" + create.source.text;
  for (const auto& column : create.columns)
    text +=
        "\n" +
        (column.name.find_first_of("'\"`$*") == std::string::npos ? column.name
                                                                  : sql::quote_name(column.name)) +
        " " + (column.type ? column.type->sql : "");
  return signature_of(text, step);
}

// A user's signature hashes the password's verifier, as a fast hash of the password itself would be
// easier to crack.
std::string definition_signature(const Step& step, const Object& object) {
  if (step.kind != Kind::User) return signature_of(step.parsed.text, step);
  std::string text;
  for (const auto& [key, value, offset] : step.as<sql::Create>()->options) {
    const std::string given = value.value_or(sql::Fragment()).text;
    text += key + "=" +
            (key == "PASSWORD" ? access::verifier_of(given, object.principal().salt).stored_key
                               : given) +
            "\n";
  }
  return stable_hash(text);
}

bool may_hold_secret(Kind kind) {
  return kind == Kind::User || kind == Kind::Role || kind == Kind::Connection ||
         kind == Kind::Volume || kind == Kind::Pipe;
}

/// Creates, alters or replaces one step's object, and refuses a change that would lose rows.
class Definer {
 public:
  Definer(session::Session& session, const Step& step)
      : session_(session),
        transaction_(*session.transaction()),
        step_(step),
        create_(*step.as<sql::Create>()),
        existing_(subject_of(step, transaction_.catalog())) {
    // In a clone, PUBLISH_TO names the original's published copy, which must not be overwritten.
    const ObjectPtr original =
        existing_ ? transaction_.catalog().find(existing_->table().cloned_from) : nullptr;
    if (original && !session.options().database.empty() &&
        !original->table().publication.path.empty())
      std::erase_if(create_.options,
                    [](const sql::Option& option) { return option.key.starts_with("PUBLISH_"); });
  }

  Change run(RowPolicy policy) {
    const std::string signature = existing_ ? definition_signature(step_, *existing_) : "";
    if (existing_ && policy == RowPolicy::KeepRows &&
        (step_.is_implied || existing_->deployed.signature == signature))
      return follow_folder();
    const Change change = !existing_                     ? create()
                          : policy == RowPolicy::Discard ? replace()
                                                         : update();
    if (step_.is_implied) return change;
    Object object = *subject_of(step_, transaction_.catalog());
    std::tie(object.deployed.signature, object.deployed.body_signature) =
        std::pair(definition_signature(step_, object), body_signature_of(step_));
    if (!step_.contract && !may_hold_secret(step_.kind))
      object.deployed.deployed_text = step_.parsed.text;
    if (existing_) object.definition.role = existing_->definition.role;
    if (existing_ && existing_->id == object.id) {
      object.deployed.seeds = existing_->deployed.seeds;
      object.deployed.renames = existing_->deployed.renames;
    }
    transaction_.edit({object.id, object});
    return change;
  }

  void rebind() {
    alter_dynamic_table();
    Object object = *subject_of(step_, transaction_.catalog());
    object.deployed = existing_->deployed;
    object.definition.role = existing_->definition.role;
    transaction_.edit({object.id, object});
  }

 private:
  void execute(decltype(sql::Statement::action) action) const {
    session_.execute({step_.parsed.text,
                      {std::move(action), step_.parsed.statement.diagnostics},
                      step_.parsed.dialect});
  }

  void execute_as(IfExists if_exists) {
    create_.if_exists = if_exists;
    execute(create_);
  }

  const std::string& name() const { return name_; }

  Error refusal(const std::string& cause, const std::string& remedy) const {
    return invalid(
        cause,
        fmt::format("{} To start again and lose its rows, add --rebuild {}.", remedy, name()),
        create_.name.offset);
  }

  bool has_same_body() const {
    return existing_->deployed.body_signature == body_signature_of(step_);
  }

  // The project may have been moved, or checked out elsewhere.
  Change follow_folder() {
    Object object = *existing_;
    if (object.definition.folder.empty() || object.definition.folder == session_.state().folder)
      return Change::Unchanged;
    object.definition.folder = session_.state().folder;
    transaction_.lock(object.id);
    transaction_.edit({object.id, object});
    return Change::Unchanged;
  }

  Change create() {
    execute_as(IfExists::Fail);
    return Change::Created;
  }

  Change replace() {
    // OR REPLACE takes no other kind of object, and in Singdata's dialect it keeps the rows.
    if (existing_->kind != create_.kind || sql::is_routine(create_.kind) ||
        create_.kind == Kind::DynamicTable)
      drop(transaction_, *existing_);
    execute_as(IfExists::Replace);
    // What was granted and attached outside the project stays.
    Object object = *subject_of(step_, transaction_.catalog());
    const auto declared = object.access.attachments;
    object.access = existing_->access;
    object.access.is_secure = create_.is_secure;
    for (const auto& attachment : declared) {
      if (!contains(object.access.attachments, attachment))
        object.access.attachments.push_back(attachment);
    }
    transaction_.edit({object.id, object});
    return existing_->has_rows() ? Change::Rebuilt : Change::Altered;
  }

  Change update() {
    if (existing_->kind != create_.kind || is_custom(*existing_) != create_.body_is_dml) {
      if (has_own_rows(*existing_))
        throw refusal(fmt::format("{} is another kind of {} in the warehouse, with rows that "
                                  "cannot be computed again",
                                  name(), to_string(existing_->kind)),
                      "Give the new definition another name.");
      return replace();
    }
    if (!create_.source.empty() || (create_.kind == Kind::Table &&
                                    (!create_.body.empty() || !create_.column_template.empty())))
      return alter_options();
    if (create_.kind == Kind::Table) return alter_table();
    if (create_.kind == Kind::DynamicTable) return alter_dynamic_table();
    if (create_.kind == Kind::View || sql::is_routine(create_.kind)) return replace();
    if (existing_->pipe().is_paused &&
        !session::find_option(create_.options, "PIPE_EXECUTION_PAUSED"))
      create_.options.push_back({"PIPE_EXECUTION_PAUSED", sql::Fragment{"TRUE"}});
    execute_as(IfExists::Alter);
    return Change::Altered;
  }

  // For an object that took its rows from a source when it was created. Only its options can
  // change.
  Change alter_options() {
    if (!existing_->deployed.signature.empty() && !has_same_body())
      throw refusal(name() + " took its rows from another source than the one it has now",
                    "To follow a query, make it a dynamic table.");
    const auto is_fixed = [](const sql::Option& option) {
      return is_one_of(option.key, "TRANSIENT APPEND_ONLY TABLE_STREAM_MODE SHOW_INITIAL_ROWS");
    };
    execute(sql::Alter{create_.kind,
                       create_.name,
                       false,
                       {sql::alter::SetOptions{filtered(create_.options, std::not_fn(is_fixed))}}});
    return Change::Altered;
  }

  Change alter_table() {
    const std::string remedy = "Change the table first, with ALTER TABLE in ingot sql.";
    try {
      execute_as(IfExists::Alter);
    } catch (const session::IncompatibleChange& error) {
      throw refusal(fmt::format("a run {} of {}", error.obstacle(), name()), remedy);
    }
    require_all_columns(remedy);
    return Change::Altered;
  }

  Change alter_dynamic_table() {
    const bool keeps_query = has_same_body();
    if (keeps_query) create_.body = {existing_->definition.text};
    const sql::ExprPtr was_frozen =
        refresh::frozen_condition(transaction_, *existing_, transaction_.time());
    execute_as(IfExists::Alter);
    if (has_own_rows(*existing_)) require_all_columns("Keep the column.");
    if (was_frozen) require_still_frozen(was_frozen);
    return keeps_query || is_custom(*existing_) ? Change::Altered : Change::Rebuilt;
  }

  void require_all_columns(const std::string& remedy) const {
    const Object& now = transaction_.catalog().get(existing_->id);
    for (const auto& column : existing_->visible_columns()) {
      const auto kept = std::ranges::find(now.columns, column.id, &catalog::Column::id);
      if (kept == now.columns.end() &&
          (existing_->kind == Kind::Table || transaction_.catalog().state(now.id).rows() > 0))
        throw refusal(fmt::format("{} would lose the values of its column {}", name(), column.name),
                      remedy);
      if (kept != now.columns.end() && kept->max_length > 0 &&
          (column.max_length == 0 || kept->max_length < column.max_length))
        throw refusal(fmt::format("the column {} of {} would become shorter", column.name, name()),
                      remedy);
    }
  }

  void require_still_frozen(const sql::ExprPtr& was_frozen) const {
    const sql::ExprPtr is_frozen = refresh::frozen_condition(
        transaction_, transaction_.catalog().get(existing_->id), transaction_.time());
    const sql::ExprPtr thaws = sql::all_of(
        {was_frozen,
         sql::negation(sql::same(is_frozen ? is_frozen : sql::null(), sql::boolean(true)))});
    const int64_t rows =
        transaction_
            .run(sql::select({sql::call("count_star")},
                             storage::live_source(transaction_.catalog(), existing_->id), thaws))
            .count();
    if (rows > 0)
      throw refusal(
          fmt::format("{} of {} would be computed again", counted(rows, "frozen row"), name()),
          "Keep them within FROZEN WHERE.");
  }

  session::Session& session_;
  storage::Transaction& transaction_;
  const Step& step_;
  sql::Create create_;
  ObjectPtr existing_;
  /// For messages, which may follow an error that has ended the transaction.
  std::string name_ = existing_ ? transaction_.catalog().display_name(existing_->id) : "";
};

}  // namespace

ObjectPtr subject_of(const Step& step, const catalog::Catalog& catalog) {
  return step.subject.parts.empty()
             ? nullptr
             : catalog.find(step.subject, step.kind, catalog::kDefaultSchema);
}

std::vector<ObjectPtr> objects_of(const Step& step, const catalog::Catalog& catalog) {
  std::vector<ObjectPtr> objects;
  if (step.is_contract()) {
    for (const auto& table : concatenated(contract::tables_of(*step.contract),
                                          {contract::stored_keys_table_of(*step.contract)}))
      objects.push_back(step.find(catalog, table));
  } else if (step.role == Role::Definition) {
    objects.push_back(subject_of(step, catalog));
  }
  std::erase(objects, nullptr);
  return objects;
}

bool is_custom(const Object& object) {
  return object.dynamic().mode == catalog::RefreshMode::Custom;
}

bool has_own_rows(const Object& object) {
  return object.kind == Kind::Table || object.kind == Kind::Stream || is_custom(object) ||
         object.dynamic().has_frozen_rows();
}

Change define(session::Session& session, const Step& step, RowPolicy policy) {
  return Definer(session, step).run(policy);
}

bool follow_columns(session::Session& session, const Step& step) {
  storage::Transaction& transaction = *session.transaction();
  const ObjectPtr table = subject_of(step, transaction.catalog());
  if (refresh::wanted_columns(*table, refresh::compile(transaction, *table).fields) ==
      table->visible_fields())
    return false;
  Definer(session, step).rebind();
  return true;
}

void drop(storage::Transaction& transaction, Object object) {
  object.dropped = transaction.time();
  transaction.lock(object.id);
  transaction.edit({object.id, object});
}

}  // namespace ingot::project
