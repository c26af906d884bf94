#include "contract/remote/remote_pass.h"

#include "base/ranges.h"
#include "contract/materialize/skipped_versions.h"
#include "contract/remote/remote_quality.h"
#include "contract/remote/table_writes.h"
#include "contract/rules/outputs.h"
#include "contract/run/source_files.h"
#include "contract/run/widening.h"
#include "contract/steps/steps.h"

namespace ingot::contract {
namespace {

ExprPtr scalar_of(const QueryPtr& query) {
  return sql::share(sql::Expr{.kind = sql::ExprKind::Scalar, .query = query});
}

// Text is compared in the type that the model declares for it, or else as a time.
ExprPtr watermark_of(const Contract& contract, const Field& column) {
  ExprPtr value = sql::name(column.name);
  const ModelField* declared = declared_as(contract, column.name);
  if (!column.type.is_text()) return value;
  const bool is_typed = declared && (declared->type.is_number() || declared->type.is_date() ||
                                     declared->type.is_timestamp());
  return is_typed ? lenient_cast(value, column.type, declared->type) : as_time(value, column.type);
}

}  // namespace

RemotePass::RemotePass(const Contract& contract, storage::Transaction& transaction,
                       const engine::remote::Dialect& dialect,
                       const engine::remote::Catalog& catalog, engine::remote::Client* client,
                       Report& report)
    : contract_(contract),
      transaction_(transaction),
      report_(report),
      is_rehearsal_(client == nullptr),
      session_(dialect, transaction.connection().local(), catalog, client),
      workspace_(transaction, session_, report.time) {
  const std::string written = contract["source"]["path"].text();
  source_ = workspace_.table_named(written);
  source_name_ = join(session_.whole_name(dialect.table_name(written)), ".");
  if (is_incremental()) source_ = new_rows(source_);
  if (!source_) return;
  const Describe describe = [this](const QueryPtr& query) {
    return workspace_.describe(workspace_.prepared(query));
  };
  // Ties are broken by the rows' values, so that each evaluation of a step agrees with the others.
  const ExprPtr tie_breaker =
      sql::approximate_call("hash", names_of(describe(sql::select({sql::star()}, source_))));
  Input input{source_, sql::integer(to_micros(report.time)), sql::null(), tie_breaker};
  std::tie(input.is_untracked, input.reads_schema_blocks, input.has_order) =
      std::tuple(true, false, false);
  for (const Value& link : contract["links"].list())
    link.blame([&] {
      input.links[link.need("name").text()] = workspace_.table_named(link_table_of(link));
    });
  if (const Reprocessing& wanted = report.request.reprocessing; wanted.chooses_rows())
    input.prefilter = [&](Flow& flow) { keep_reprocessed(flow, wanted); };
  validated_ = validate(contract, input, describe);
  checked_ = as_prepared_table(session_.store(workspace_.prepared(validated_.query)).rows());
  report.delete_values = validated_.delete_values;
  check();
}

bool RemotePass::is_incremental() const {
  return contract::is_incremental(contract_["source"]) &&
         !report_.request.reprocessing.chooses_rows();
}

// The upper bound is fixed first, so that the watermark never passes a row that was not read.
sql::TablePtr RemotePass::new_rows(const sql::TablePtr& source) {
  const Value& mode = contract_["source"]["load_mode"];
  state_owner_ = TableTargets(contract_, report_.request.target_path).first();
  if (state_owner_.empty())
    throw mode.error(
        "an incremental run keeps its watermark beside its target, which must be a table",
        "Set materialization.target_path to table:NAME.");
  watermark_field_ = contract_["source"]["watermark_field"].text("_lakelogic_processed_at");
  const Fields columns =
      workspace_.describe(workspace_.prepared(sql::select({sql::star()}, source)));
  const Field* column = namesake_in(columns, {watermark_field_});
  if (!column)
    throw mode.error(
        fmt::format("{} has no column {} to take a watermark from", source_name_, watermark_field_),
        "Set source.watermark_field.");
  const ExprPtr value = watermark_of(contract_, *column);
  const Type type =
      workspace_.describe(workspace_.prepared(sql::select({value}, source))).at(0).type;
  const auto bounded = [&](const char* comparison, const std::string& text) {
    return sql::infix(value, comparison, sql::cast(sql::string(text), type));
  };
  const duck::Cell last =
      state_.emplace(workspace_, session_.dialect().table_name(state_owner_), source_name_)
          .watermark(watermark_field_);
  const ExprPtr is_new = last ? bounded(">", *last) : nullptr;
  const ExprPtr is_valid = type.is_float() ? nan_as_null(value) : value;
  const std::vector<duck::Row> found = workspace_.rows_of(workspace_.prepared(sql::select(
      {sql::aliased(scalar_of(sql::select({sql::call("max", {is_valid})}, source, is_new)),
                    "greatest"),
       sql::aliased(
           scalar_of(sql::select({sql::call("count_star")}, source, sql::is_null(is_valid))),
           "missing")})));
  if (is_rehearsal_) return source;
  watermark_ = found.at(0)[0];
  const int64_t missing = duck::as_integer(found[0][1]);
  if (missing > 0)
    report_.notices.push_back(fmt::format(
        "{} has {} with no valid {}, and only runs before the first watermark read such rows",
        source_name_, counted(missing, "row"), watermark_field_));
  if (!watermark_ && (last || missing == 0)) return nullptr;
  const ExprPtr is_within = watermark_ ? bounded("<=", *watermark_) : sql::boolean(false);
  return sql::subquery(sql::select({sql::star()}, source,
                                   last ? sql::all_of({is_new, is_within})
                                        : sql::any_of({is_within, sql::is_null(is_valid)})),
                       "_new");
}

void RemotePass::check() {
  const QueryPtr good =
      sql::select(names_of(validated_.columns), checked_, has_status(RowStatus::Good));
  const ExprPtr read =
      validated_.is_reshaped ? scalar_of(sql::select({sql::call("count_star")}, source_)) : nullptr;
  const QueryPtr quality = quality_query(
      contract_, validated_, checked_, good, read,
      [this](const QueryPtr& query) { return workspace_.describe(workspace_.prepared(query)); });
  const QueryPtr rest = workspace_.prepared(with_remote_results(workspace_, quality));
  if (!is_rehearsal_) report_.take_verdicts(transaction_.run(rest).all_rows());
}

QueryPtr RemotePass::fetch(RowSet rows) {
  return session_.fetch(
      workspace_.prepared(rows == RowSet::Good  ? good_rows(contract_, validated_, checked_)
                          : rows == RowSet::Bad ? quarantined_rows(contract_, validated_, checked_)
                                                : sql::select({sql::star()}, source_)));
}

void RemotePass::write(const TableTargets& targets) {
  const engine::remote::Dialect& dialect = session_.dialect();
  session_.discard_writes();
  if (state_owner_.empty()) state_.reset();
  if (state_ && state_owner_ != targets.first())
    throw invalid(
        fmt::format("these rows are past the watermark of {}, and so cannot be written to {}",
                    state_owner_, targets.first()),
        "Name the target when the source is read.");
  if (!state_ && contract_.is_keyed() && !targets.target.empty())
    state_.emplace(workspace_, dialect.table_name(targets.target), source_name_);
  if (state_) state_->drop_if_orphaned();
  std::vector<TableWrite> writes;
  if (!targets.target.empty()) {
    Batch batch(contract_, validated_, checked_, report_.time,
                [this](const QueryPtr& query) { return workspace_.prepared(query); });
    batch.is_reprocessed = report_.request.reprocessing.chooses_rows();
    writes.push_back(
        target_write(workspace_, contract_, dialect.table_name(targets.target), batch));
    const Observations observations{sql::subquery(batch.observations),
                                    workspace_.describe(batch.observations)};
    if (const auto notice = skipped_versions_notice(workspace_, contract_, observations))
      report_.notices.push_back(*notice);
  }
  if (!targets.quarantine.empty())
    writes.push_back(
        quarantine_write(workspace_, contract_, dialect.table_name(targets.quarantine),
                         workspace_.prepared(quarantined_rows(contract_, validated_, checked_))));
  if (state_) state_->advance(watermark_field_, watermark_);
  for (const TableWrite& write : writes) write();
  session_.commit();
}

}  // namespace ingot::contract
