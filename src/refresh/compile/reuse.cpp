#include "refresh/compile/reuse.h"

#include <ranges>
#include <utility>
#include "base/ranges.h"
#include "plan/walk.h"
#include "storage/tables.h"

namespace ingot::refresh {
namespace {

using catalog::Signature;
using exec::Donor;

// A ranking's signature is that of its whole window, with a bound on the rank, so that a stored
// stage with a higher bound can serve for it.
Signature::Stage sign_stage(plan::Hasher& hasher, const plan::Stage& stage, const Strings& names,
                            Strings& hashes_in_order) {
  const plan::Hashes hashes = hasher.of(stage.is_ranking() ? stage.body->input() : stage.body);
  Signature::Stage result{hashes.rows};
  if (stage.strategy == plan::Strategy::MergeAggregates) result.rows += " merged";
  for (size_t i = 0; i < names.size(); ++i)
    result.columns[hashes_in_order.emplace_back(hashes.columns.at(stage.body->columns[i]))] =
        names[i];
  if (stage.is_ranking()) {
    const sql::Exprs& bound = stage.body->as<plan::Filter>()->conditions.at(0)->args;
    result.rank = hashes.columns.at(bound[0]->id);
    result.highest_rank = sql::integer_value(*bound[1]).value_or(0);
  }
  return result;
}

// The source columns that are keys of a stage, or that a join compares for equality.
std::set<Origin> probed_columns(const plan::StagedPlan& plan) {
  std::map<plan::ColumnId, Origin> origins;
  plan::Columns keys;
  for (const auto& node : plan.nodes()) {
    const auto* scan = node->as<plan::Scan>();
    const auto* project = node->as<plan::Project>();
    for (size_t i = 0; i < node->columns.size(); ++i) {
      if (scan) origins[node->columns[i]] = {scan->table, scan->stored_columns[i]};
      if (project && plan::is_column(project->values[i]) &&
          origins.contains(project->values[i]->id))
        origins[node->columns[i]] = origins.at(project->values[i]->id);
    }
    if (!node->as<plan::InnerJoin>() && !node->as<plan::SideJoin>()) continue;
    for (const auto& condition : plan::expressions(*node)) {
      if (sql::is_infix(*condition, "=") && std::ranges::all_of(condition->args, plan::is_column))
        append(keys, {condition->args[0]->id, condition->args[1]->id});
    }
  }
  for (const auto& stage : plan.stages) append(keys, stage.keys);
  std::set<Origin> probed;
  for (const plan::ColumnId key : keys) {
    if (origins.contains(key) && origins.at(key).column > 0) probed.insert(origins.at(key));
  }
  return probed;
}

std::map<ObjectId, std::set<int>> scanned_columns(const plan::StagedPlan& plan) {
  std::map<ObjectId, std::set<int>> scanned;
  for (const auto& node : plan.scans()) {
    const plan::Scan& scan = *node->as<plan::Scan>();
    scanned[scan.table].insert(scan.stored_columns.begin(), scan.stored_columns.end());
  }
  return scanned;
}

std::string name_of(const catalog::Object& table, int column) {
  return column < 0 ? engine::stored_name(column)
                    : lower(std::ranges::find(table.columns, column, &catalog::Column::id)->name);
}

bool is_standby_for(const catalog::Object& standby, const catalog::Object& table) {
  return standby.table().is_standby && standby.parent == table.parent &&
         same_name(standby.name, table.name);
}

/// Compares a plan with what one table has stored. Any pairing of their inputs gives the right
/// rows, as the whole difference between the two is propagated; a good one makes that difference
/// small.
class Matcher {
 public:
  Matcher(const catalog::Catalog& catalog, ObjectId donor, Signature stored)
      : catalog_(catalog),
        stored_(std::move(stored)),
        progress_(catalog.progress(donor)),
        donor_{donor, progress_.data_timestamp.value_or(Time())} {}

  Donor match(const catalog::Object& table, const IncrementalPlan& plan) {
    for (const auto& [input, columns] : scanned_columns(plan.staged))
      pair_input(catalog_.get(input), columns);
    plan::Hasher hasher = hasher_for(table, plan, [&](const plan::Plan& node) {
      const plan::Scan& scan = *node.as<plan::Scan>();
      const auto before = donor_.counterpart(scan);
      return before ? scan_hashes(
                          node,
                          std::ranges::find(stored_.inputs, before->table, &Signature::Input::table)
                              ->label,
                          before->stored_columns, catalog_.storage(before->table))
                    : scan_hashes(node, -scan.table, scan.stored_columns, {});
    });
    for (size_t i = 0; i < plan.staged.stages.size(); ++i) {
      Strings hashes;
      const Signature::Stage wanted =
          sign_stage(hasher, plan.staged.stages[i], plan.stage_columns[i], hashes);
      match_stage(i, wanted, hashes);
    }
    if (!table.dynamic().has_frozen_rows() && has_refreshed_rows(catalog_, donor_.table))
      match_result(plan.staged.result->columns, hasher.of(plan.staged.result));
    return donor_;
  }

 private:
  void pair_input(const catalog::Object& input, const std::set<int>& columns) {
    const auto is_related = [&](const Signature::Input& read) {
      const catalog::ObjectPtr table = catalog_.find(read.table);
      return table && (storage::common_history(catalog_, read.table, input.id) ||
                       is_standby_for(*table, input));
    };
    auto read = std::ranges::find(stored_.inputs, input.id, &Signature::Input::table);
    if (read == stored_.inputs.end()) read = std::ranges::find_if(stored_.inputs, is_related);
    if (read == stored_.inputs.end() || !progress_.frontier.contains(read->table)) return;
    const catalog::TableState state = progress_.frontier.at(read->table);
    if (!storage::has_changes_since(catalog_, read->table, state.version)) return;
    Donor::Input& paired = donor_.inputs[input.id] = {read->table, state};
    const auto fork = storage::common_history(catalog_, read->table, input.id);
    for (const int column : columns) {
      const bool is_common = column < 0 || (fork && column <= fork->last_column_id);
      const bool was_read = contains(read->columns | std::views::values, column);
      const auto namesake = read->columns.find(name_of(input, column));
      if (namesake != read->columns.end() && !(is_common && was_read)) {
        paired.columns[column] = namesake->second;
      } else if (is_common) {
        paired.columns[column] = column;
      }
    }
  }

  void match_stage(size_t stage, const Signature::Stage& wanted, const Strings& hashes) {
    if (progress_.stage_rows.size() != stored_.stages.size()) return;
    for (size_t i = 0; i < stored_.stages.size(); ++i) {
      const Signature::Stage& stored = stored_.stages[i];
      const auto has = [&](const std::string& hash) { return stored.columns.contains(hash); };
      const bool has_all_ranks =
          stored.rank.empty() ||
          (stored.rank == wanted.rank && stored.highest_rank >= wanted.highest_rank);
      if (stored.rows != wanted.rows || !has_all_ranks || !std::ranges::all_of(hashes, has))
        continue;
      if (donor_.stages.contains(stage) && i != stage) continue;
      donor_.stages[stage] = {
          i, mapped(hashes, [&](const std::string& hash) { return stored.columns.at(hash); }),
          stored.rank != wanted.rank || stored.highest_rank != wanted.highest_rank};
    }
  }

  void match_result(const plan::Columns& columns, const plan::Hashes& hashes) {
    if (hashes.rows != stored_.rows) return;
    std::vector<int> ids;
    for (const plan::ColumnId column : columns) {
      int found = 0;
      for (const auto& [id, hash] : stored_.columns) {
        if (hash == hashes.columns.at(column) && (found == 0 || contains(ids, found))) found = id;
      }
      if (found == 0) return;
      ids.push_back(found);
    }
    donor_.result_columns = ids;
  }

  const catalog::Catalog& catalog_;
  Signature stored_;
  catalog::Progress progress_;
  Donor donor_;
};

Donor matched(const catalog::Catalog& catalog, ObjectId donor, const catalog::Object& table,
              const IncrementalPlan& plan) {
  const std::optional<Signature>& stored = catalog.storage(donor).signature;
  return stored ? Matcher(catalog, donor, *stored).match(table, plan) : Donor();
}

std::vector<ObjectId> candidates_for(const catalog::Catalog& catalog,
                                     const catalog::Object& table) {
  std::vector<ObjectId> candidates{table.id};
  for (const auto& [id, other] : catalog.objects() | std::views::reverse) {
    if (is_standby_for(*other, table) || contains(catalog.storage(table.id).originals, id))
      candidates.push_back(id);
  }
  return candidates;
}

// A column that the donor read may since have been retyped, or left behind by a clone.
bool has_columns(Transaction& transaction, const catalog::Object& table,
                 const IncrementalPlan& plan, const Donor& donor) {
  const auto has = [](const Fields& stored, int column, const Type& type) {
    return contains(stored, Field{engine::stored_name(column), type});
  };
  for (const auto& [id, input] : donor.inputs) {
    const Fields stored = storage::physical_fields(transaction, input.table);
    for (const auto& column : transaction.catalog().get(id).columns) {
      if (input.columns.contains(column.id) &&
          !has(stored, input.columns.at(column.id), column.type))
        return false;
    }
  }
  if (!donor.result_columns) return true;
  const Fields stored = storage::physical_fields(transaction, donor.table);
  const std::vector<catalog::Column> columns = table.visible_columns();
  for (size_t i = 0; i < plan.positions.size(); ++i) {
    if (!has(stored, donor.result_columns->at(i), columns.at(plan.positions[i]).type)) return false;
  }
  return true;
}

}  // namespace

plan::Hashes scan_hashes(const plan::Plan& scan, ObjectId label, const std::vector<int>& columns,
                         const catalog::Storage& storage) {
  plan::Hashes hashes{"table " + std::to_string(label)};
  for (size_t i = 0; i < columns.size(); ++i)
    hashes.columns[scan.columns[i]] =
        fmt::format("{} {}", Origin{label, columns[i]}.name(), storage.retyping_of(columns[i]));
  return hashes;
}

plan::Hasher hasher_for(const catalog::Object& table, const IncrementalPlan& plan,
                        plan::Hasher::ScanHashes of_scan) {
  const auto typed = [&plan, of_scan = std::move(of_scan)](const plan::Plan& scan) {
    plan::Hashes hashes = of_scan(scan);
    for (auto& [column, hash] : hashes.columns) hash += " " + plan.staged.types.at(column).name();
    return hashes;
  };
  return {plan.staged, fmt::format("{} {}", table.definition.time_zone, catalog::kSemanticsVersion),
          typed};
}

Signature signature_of(const catalog::Catalog& catalog, const catalog::Object& table,
                       const IncrementalPlan& plan) {
  Signature signature;
  const std::set<Origin> probed = probed_columns(plan.staged);
  for (const auto& [id, columns] : scanned_columns(plan.staged)) {
    Signature::Input& input = signature.inputs.emplace_back(Signature::Input{id, id});
    for (const int column : columns) {
      input.columns[name_of(catalog.get(id), column)] = column;
      if (probed.contains({id, column})) input.probed.push_back(column);
    }
  }
  plan::Hasher hasher = hasher_for(table, plan, [&](const plan::Plan& node) {
    const plan::Scan& scan = *node.as<plan::Scan>();
    return scan_hashes(node, scan.table, scan.stored_columns, catalog.storage(scan.table));
  });
  for (size_t i = 0; i < plan.staged.stages.size(); ++i) {
    Strings hashes;
    signature.stages.push_back(
        sign_stage(hasher, plan.staged.stages[i], plan.stage_columns[i], hashes));
  }
  if (table.dynamic().has_frozen_rows()) return signature;
  const plan::Hashes result = hasher.of(plan.staged.result);
  const std::vector<catalog::Column> columns = table.visible_columns();
  signature.rows = result.rows;
  for (size_t i = 0; i < plan.positions.size(); ++i)
    signature.columns[columns.at(plan.positions[i]).id] =
        result.columns.at(plan.staged.result->columns[i]);
  return signature;
}

void save_signature(Transaction& transaction, const catalog::Object& table,
                    const IncrementalPlan* plan) {
  catalog::Storage storage = transaction.catalog().storage(table.id);
  const std::optional<Signature> signature =
      plan ? std::optional(signature_of(transaction.catalog(), table, *plan)) : std::nullopt;
  if (std::exchange(storage.signature, signature) != signature)
    transaction.edit({table.id, storage});
}

bool has_refreshed_rows(const catalog::Catalog& catalog, ObjectId table) {
  return is_one_of(catalog.state(table).operation, "CREATE REFRESH CLONE");
}

bool has_rows_of(const catalog::Catalog& catalog, const catalog::Object& table,
                 const IncrementalPlan& plan) {
  const Donor own = matched(catalog, table.id, table, plan);
  const std::vector<int> ids = storage::ids_of(table.visible_columns());
  const auto is_itself = [](const auto& input) {
    return input.second.table == input.first &&
           std::ranges::all_of(input.second.columns,
                               [](const auto& column) { return column.first == column.second; });
  };
  return plan.positions.size() + plan.stamps.size() == ids.size() &&
         own.result_columns == mapped(plan.positions, [&](size_t at) { return ids[at]; }) &&
         std::ranges::all_of(own.inputs, is_itself);
}

std::optional<Donor> best_donor(Transaction& transaction, const catalog::Object& table,
                                const IncrementalPlan& plan) {
  const auto worth = [](const Donor& donor) {
    return std::pair(donor.result_columns.has_value(), donor.stages.size());
  };
  Donor best;
  for (const ObjectId candidate : candidates_for(transaction.catalog(), table)) {
    Donor donor = matched(transaction.catalog(), candidate, table, plan);
    // Rows can be retracted only by the very stages that gave them, as floats may round otherwise.
    if (donor.stages.size() < plan.staged.stages.size()) donor.result_columns.reset();
    if (worth(donor) > worth(best) && has_columns(transaction, table, plan, donor))
      best = std::move(donor);
  }
  return best.table == 0 ? std::nullopt : std::optional(best);
}

std::string describe_reuse(const catalog::Catalog& catalog, ObjectId table,
                           const IncrementalPlan& plan, const Donor& donor) {
  const size_t stages = plan.staged.stages.size();
  const std::string part = donor.result_columns ? "rows"
                           : donor.stages.size() == stages
                               ? "stages"
                               : fmt::format("stages, {} of {}", donor.stages.size(), stages);
  if (donor.table == table) return "it reuses its " + part;
  if (!catalog.get(donor.table).table().is_standby)
    return fmt::format("it starts from {}'s {}", catalog.display_name(donor.table), part);
  return catalog.storage(donor.table).is_built_aside()
             ? "it takes what was built aside"
             : "it starts from an earlier build's " + part;
}

}  // namespace ingot::refresh
