#pragma once

#include "contract/model/value.h"

namespace ingot::contract {

enum class Strategy { None, Append, Merge, Scd2, Overwrite };

/// A column that the contract's model declares.
struct ModelField {
  std::string name;
  /// The type as the contract writes it, in lower case.
  std::string type_name;
  /// Unknown for a type that is not cast.
  Type type;
  Value spec;
  /// Whether the field's mask is applied when the table is read, so that the rows store the clear
  /// value.
  bool is_masked_on_reading = false;

  /// The name that it had before; empty if there is none.
  std::string former_name() const { return spec["renamed_from"].text(); }
};

/// Chooses the stage, the environment and the variables with which a contract is read.
struct Variant {
  /// The entry of `stages` and the entry of `environments` to apply.
  std::string stage;
  std::string environment;
  /// Fills the variables in a text; the offset is for errors.
  std::function<std::string(const std::string&, Offset)> fill;
};

/// A parsed contract whose keys have been checked. An error's offset is a position in `text`.
class Contract {
 public:
  Contract(std::string path, std::string yaml, const Variant& variant);

  const Value& operator[](std::string_view keys) const { return root_[keys]; }
  const Value& root() const { return root_; }
  /// The model's field for a column name; null if there is none.
  const ModelField* field(const std::string& name) const;
  /// The schema and the name of its table.
  Strings table() const;
  /// A setting of `schema_policy`, which may also be given under `server` or by an older key.
  std::string policy(const std::string& key) const;
  /// A copy for writing rows that are already validated: it keeps the strategy and the targets, and
  /// has no steps or rules.
  Contract for_validated_rows(const Strings& delete_values) const;
  /// The same contract for another table.
  Contract named(const Strings& other) const;
  /// The same contract with another `source.path`.
  Contract reading(const std::string& path) const;
  /// Whether the strategy is merge or scd2.
  bool is_keyed() const { return strategy == Strategy::Merge || strategy == Strategy::Scd2; }
  bool enforces_required(const ModelField& declared) const {
    return declared.spec["required"].flag(false) && root_["quality"]["enforce_required"].flag(true);
  }
  const Value& scd2() const { return root_["materialization"]["scd2"]; }
  const Value& tracked_columns() const {
    const Value& own = scd2()["track_columns hash_columns"];
    return own ? own : root_["materialization"]["track_columns"];
  }

  std::string file;
  std::string text;
  std::vector<ModelField> fields;
  Strings primary_key;
  /// The step that deduplicates by the primary key, if there is one.
  Value key_order;
  Strategy strategy = Strategy::None;
  Strings notices;
  /// `table()` before its variables were filled in.
  Strings written_table;
  /// The chosen entry of `environments`; empty if there is none.
  std::string environment;
  /// Whether this is a copy from `for_validated_rows`.
  bool takes_validated_rows = false;
  /// Whether its Bronze tables are prefixed with its schema, because another contract has the usual
  /// names.
  bool has_qualified_bronze = false;
  /// The database of its tables in a project.
  std::string database = "ingot";
  /// Whether a CDC contract's table has the fields that describe a change, such as `op`, though the
  /// model lacks them.
  bool keeps_cdc_fields = true;
  /// Whether a value that is computed from a masked field is stored masked too.
  bool masks_computed_values = true;

 private:
  void choose(const Variant& variant);
  void read_model();
  void check_former_names() const;
  void warn_of_unmasked_fields();
  void drop(const char* section, bool (*is_dropped)(const std::string& key));
  void drop_unused_scd2();
  void read_strategy();
  void warn_of_masked_changes();

  Value root_;
};

/// The SQL type for a contract's type name; unknown if the format has no such name.
Type type_named(const std::string& name);

/// Whether YAML text is meant as a contract, and is not some other tool's file.
bool looks_like_contract(const std::string& text);

}  // namespace ingot::contract
