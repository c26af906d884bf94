#include "access/protection.h"
#include "base/ranges.h"
#include "query/dependencies.h"
#include "refresh/nodes/cloning.h"
#include "session/ddl/creation.h"
#include "session/ddl/options.h"
#include "sql/print.h"
#include "sql/token.h"
#include "storage/clones.h"

namespace ingot::session {
namespace {

/// Clones everything in a schema or a database. References among the objects go to the clones.
class ContainerCloner {
 public:
  ContainerCloner(Context& context, Creation& creation)
      : context_(context),
        transaction_(context.transaction),
        creation_(creation),
        before_(context.catalog()),
        source_(before_.get(creation.statement.cloned_container, creation.object.kind,
                            context.state.path())) {}

  void run() {
    clones_[source_->id] = creation_.object.id;
    collect(source_->id);
    create_container();
    for (const ObjectPtr& object : objects_)
      transaction_.edit({clones_.at(object->id), copy_of(*object)});
    for (const ObjectPtr& object : objects_) {
      if (object->has_rows()) fork(*object);
    }
    for (const ObjectPtr& object : objects_) carry_progress(*object);
    require_no_cycle(context_, creation_.statement.name.offset);
  }

 private:
  // A container gets its id before its contents, as purging expects.
  void collect(ObjectId container) {
    for (const auto& [id, object] : before_.objects()) {
      if (object->parent != container || object->dropped || object->session != 0) continue;
      clones_[id] = context_.instance.warehouse.new_object_id();
      objects_.push_back(object);
      if (object->kind == Kind::Schema) collect(id);
    }
  }

  void redirect(ObjectId& id) const {
    if (clones_.contains(id)) id = clones_.at(id);
  }

  void redirect(catalog::Definition& definition) const {
    redirect(definition.schema);
    redirect(definition.session_schema);
    for (ObjectId& schema : definition.other_schemas) redirect(schema);
  }

  // No project has declared the clone's grants, so none takes them back.
  void redirect(catalog::Access& access) const {
    for (auto& grant : access.grants) grant.project.clear();
    for (auto& attachment : access.attachments) {
      redirect(attachment.object);
      attachment.project.clear();
    }
  }

  // The container is protected as its source is, but has none of its grants.
  void create_container() {
    Object& container = creation_.object;
    std::tie(container.comment, container.retention, container.extension, container.transient) =
        std::tie(source_->comment, source_->retention, source_->extension, source_->transient);
    container.access.attachments = access::tags_of(before_, *source_, "");
    redirect(container.access);
    apply_options(context_, container, creation_.statement.options, Occasion::Create);
    creation_.commit_name(context_);
  }

  // The SQL that a contract compiles to names the contract's other tables with their schema.
  void requalify(std::string& text, const Object& table) const {
    const sql::Tokens tokens = sql::tokenize(text, sql::Dialect::DuckDB);
    for (auto i = std::ssize(tokens) - 3; i >= 0; --i) {
      const sql::Token& schema = tokens[i];
      if (!schema.is_name() || !same_name(schema.text, source_->name) || !tokens[i + 1].is("."))
        continue;
      const ObjectPtr other = before_.child(source_->id, tokens[i + 2].text);
      if (other && other->dynamic().contract == table.dynamic().contract)
        text.replace(schema.begin, schema.end - schema.begin,
                     sql::quote_name(creation_.object.name));
    }
  }

  Object copy_of(const Object& source) const {
    Object copy = source;
    redirect(copy.id);
    redirect(copy.parent);
    redirect(copy.definition);
    redirect(copy.access);
    copy.created = transaction_.time();
    // A project may be run on a clone of its database, but a schema's clone has other names.
    if (source_->kind == Kind::Schema) copy.deployed.signature.clear();
    if (source_->kind == Kind::Schema && !source.dynamic().contract.empty()) {
      requalify(copy.definition.text, source);
      requalify(copy.edit<catalog::TableDetails>().dynamic.gate, source);
    }
    for (auto& column : copy.columns) {
      redirect(column.default_value);
      if (!column.sequence.empty())
        column.sequence = copy_counter(context_, copy.id, column.sequence);
    }
    if (auto* table = std::get_if<catalog::TableDetails>(&copy.details)) {
      std::tie(table->is_clone, table->cloned_from) = std::pair(true, source.id);
      table->publication = {};
      for (auto& column : table->virtual_columns) redirect(column.expression);
    }
    if (auto* stream = std::get_if<catalog::StreamDetails>(&copy.details)) redirect(stream->source);
    if (copy.kind == Kind::Pipe) copy.edit<catalog::PipeDetails>().is_paused = true;
    if (auto* task = std::get_if<catalog::TaskDetails>(&copy.details)) {
      task->suspension = catalog::Suspension::ByUser;
      redirect(task->finalizes);
      for (ObjectId& predecessor : task->predecessors) redirect(predecessor);
    }
    return copy;
  }

  void fork(const Object& table) {
    if (storage::is_uncommitted(transaction_, table.id, before_.state(table.id).version))
      throw invalid("this transaction has written " + before_.display_name(table.id),
                    "COMMIT, and then clone.", creation_.statement.name.offset);
    storage::fork_table(transaction_, clones_.at(table.id), table);
    transaction_.journal().copy_logs(context_.catalog(), table.id, clones_.at(table.id));
  }

  void carry_progress(const Object& source) {
    const ObjectId clone = clones_.at(source.id);
    if (source.kind == Kind::DynamicTable)
      return refresh::continue_in_clone(transaction_, source.id, clone, clones_);
    if (source.kind != Kind::Table && source.kind != Kind::Stream) return;
    const catalog::Progress original = before_.progress(source.id);
    catalog::Progress progress{.erased_through = original.erased_through,
                               .reloads = original.reloads};
    if (source.kind == Kind::Stream) {
      progress = original;
      const ObjectPtr followed =
          context_.catalog().find(context_.catalog().get(clone).stream().source);
      if (followed)
        progress.frontier = refresh::cloned_frontier(
            original.frontier,
            followed->has_rows() ? std::set{followed->id}
                                 : query::dependencies_of(context_.catalog(), *followed).tables,
            clones_);
    }
    // A replication slot has one reader, so a cloned replica starts from a new snapshot.
    for (const auto& [pipe, position] : original.positions) {
      if (clones_.contains(pipe) &&
          before_.get(pipe).pipe().live_source != sql::LiveSource::Kind::Tables)
        progress.positions[clones_.at(pipe)] = position;
    }
    transaction_.edit({clone, progress});
  }

  Context& context_;
  storage::Transaction& transaction_;
  Creation& creation_;
  /// The catalog before the clone's name is taken, perhaps from its own source.
  catalog::Catalog before_;
  ObjectPtr source_;
  std::vector<ObjectPtr> objects_;
  refresh::Clones clones_;
};

}  // namespace

void clone_container(Context& context, Creation& creation) {
  ContainerCloner(context, creation).run();
}

}  // namespace ingot::session
