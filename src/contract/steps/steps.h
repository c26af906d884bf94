#pragma once

#include "contract/steps/flow.h"

namespace ingot::contract {

/// Whether a step or a rule runs before the main validation or after it.
enum class Phase { Pre, Post };

/// One of the contract's transformations.
struct Transformation {
  /// The step's settings. Their key is the operation's name.
  Value spec;
  Phase phase = Phase::Pre;
  void (*apply)(Flow&, const Value&) = nullptr;
  /// Whether the step only cleanses. If it writes a declared column after validation, that is cast
  /// again.
  bool is_cleansing = false;

  bool is(std::string_view operations) const { return is_one_of(spec.key, operations); }
};

/// The contract's steps. Each is in the phase that it names, or else in its default phase, or in
/// Post if it depends on a step there.
std::vector<Transformation> transformations_of(const Contract& contract);

/// The columns that a step creates or rewrites.
Strings made_by(const Contract& contract, const Transformation& step);
/// The columns that the steps after validation create.
Strings made_later(const Contract& contract);
/// Adds a hint to a data error that came from running the steps.
Error with_advice_on_steps(const Error& error);
/// The pairs of old and new names in a rename step.
std::vector<std::pair<std::string, std::string>> renamings_in(const Value& rename);

/// The model's field for a column, following any renames. Null if there is none.
const ModelField* declared_as(const Contract& contract, const std::string& column);

/// The table that a step or rule refers to: a link, or else a table of the warehouse.
sql::TablePtr reference_in(const Value& name, const std::string& alias);

// cleansing.cpp
void rename_columns(Flow& flow, const Value& spec);
void filter_rows(Flow& flow, const Value& spec);
void deduplicate(Flow& flow, const Value& spec);
void choose_columns(Flow& flow, const Value& spec);
void cast_columns(Flow& flow, const Value& spec);
void normalize_text(Flow& flow, const Value& spec);
void coalesce_columns(Flow& flow, const Value& spec);
void split_text(Flow& flow, const Value& spec);
void map_values(Flow& flow, const Value& spec);

// enriching.cpp
void derive(Flow& flow, const Value& spec);
void extract_json(Flow& flow, const Value& spec);
void look_up(Flow& flow, const Value& spec);
void join_reference(Flow& flow, const Value& spec);
void bucket(Flow& flow, const Value& spec);
void date_difference(Flow& flow, const Value& spec);
void explode_dates(Flow& flow, const Value& spec);
/// `fallback` where `condition` holds, and else `value`. Both become text if they share no other
/// type.
ExprPtr or_else(const ExprPtr& condition, const Value& fallback, const ExprPtr& value,
                const Type& type);
/// Prepares a join key: text is cast to the type of the other side.
ExprPtr as_key(const ExprPtr& value, const Type& type, const Type& other);

// reshaping.cpp
void run_sql(Flow& flow, const Value& spec);
void explode(Flow& flow, const Value& spec);
void pivot(Flow& flow, const Value& spec);
/// The column that a pivot makes of `column` for one of its values.
std::string pivoted_name(const Value& spec, const std::string& column, const std::string& value);
void unpivot(Flow& flow, const Value& spec);
void roll_up(Flow& flow, const Value& spec);

}  // namespace ingot::contract
