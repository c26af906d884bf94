#pragma once

#include "contract/steps/flow.h"

namespace ingot::contract {

/// The model's fields that the source lacks, and the source's columns that the model lacks.
struct Drift {
  Strings missing;
  Strings unknown;
};

/// Applies the schema policy, adds the fields that are missing, and casts.
Drift apply_schema(Flow& flow);

/// Adds the model's missing fields as NULL, except for `later` and those that scd2 fills.
void add_missing_fields(Flow& flow, const Strings& later);

/// The columns that the good rows have in the output.
Fields final_columns(const Flow& flow);

/// Puts the values of each field's `renamed_from` column into the field.
void merge_former_names(Flow& flow);

}  // namespace ingot::contract
