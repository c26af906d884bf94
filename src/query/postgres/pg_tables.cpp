#include "query/postgres/pg_tables.h"

#include <algorithm>
#include <span>

namespace ingot::query {
namespace {

using Entry = std::pair<std::string_view, std::string_view>;

// The owner has the OID 10, pg_catalog has 11, and the index method btree has 403.
// clang-format off
constexpr Entry kQueries[] = {
    {"pg_catalog.pg_namespace", "SELECT oid, name AS nspname, 10::BIGINT AS nspowner, NULL::VARCHAR[] AS nspacl FROM _schemas"},
    {"pg_catalog.pg_class", R"(
      SELECT oid, name AS relname, schema_oid AS relnamespace, kind AS relkind, rows::FLOAT AS reltuples, 10::BIGINT AS relowner,
        IF(is_temporary, 't', 'p') AS relpersistence, 'd' AS relreplident, NULL::VARCHAR[] AS reloptions, NULL::VARCHAR[] AS relacl,
        NULL::VARCHAR AS relpartbound, IF(kind = 'i', 403, 0)::BIGINT AS relam, 0 AS relchecks, 0::BIGINT AS reltablespace,
        0::BIGINT AS reloftype, 0::BIGINT AS reltoastrelid, 0::BIGINT AS reltype, 0 AS relpages, has_key AS relhasindex,
        false AS relhasrules, false AS relhastriggers, false AS relrowsecurity, false AS relforcerowsecurity,
        false AS relispartition, false AS relhassubclass, true AS relispopulated, false AS relisshared, width AS relnatts, definition
      FROM _relations)"},
    {"pg_catalog.pg_attribute", R"(
      SELECT relation_oid AS attrelid, name AS attname, number AS attnum, type_oid AS atttypid, length AS attlen, modifier AS atttypmod,
        not_null AS attnotnull, default_text IS NOT NULL AS atthasdef, false AS attisdropped, 0::BIGINT AS attcollation,
        '' AS attidentity, '' AS attgenerated, 'p' AS attstorage, '' AS attcompression, -1 AS attstattarget, 0 AS attndims,
        true AS attislocal, 0 AS attinhcount, NULL::VARCHAR[] AS attacl, NULL::VARCHAR[] AS attoptions, NULL::VARCHAR[] AS attfdwoptions
      FROM _columns)"},
    {"pg_catalog.pg_attrdef", R"(
      SELECT relation_oid * 2000 + number AS oid, relation_oid AS adrelid, number AS adnum, default_text AS adbin
      FROM _columns WHERE default_text IS NOT NULL)"},
    {"pg_catalog.pg_type", R"(
      SELECT oid, name AS typname, spelling, length AS typlen, category AS typcategory, 11::BIGINT AS typnamespace, 'b' AS typtype,
        ',' AS typdelim, routines || 'in' AS typinput, routines || 'out' AS typoutput, routines || 'recv' AS typreceive,
        routines || 'send' AS typsend, false AS typnotnull, -1 AS typtypmod, NULL::VARCHAR AS typdefault, 0::BIGINT AS typbasetype,
        element AS typelem, array_oid AS typarray, 0::BIGINT AS typrelid, 0::BIGINT AS typcollation, 10::BIGINT AS typowner,
        0 AS typndims, true AS typisdefined, length BETWEEN 1 AND 8 AS typbyval, NULL::VARCHAR[] AS typacl
      FROM _types)"},
    {"pg_catalog.pg_description", R"(
      FROM (SELECT oid AS objoid, 2615::BIGINT AS classoid, 0 AS objsubid, comment AS description FROM _schemas
        UNION ALL SELECT oid, 1259, 0, comment FROM _relations UNION ALL SELECT relation_oid, 1259, number, comment FROM _columns)
      WHERE description IS NOT NULL)"},
    {"pg_catalog.pg_index", R"(
      SELECT oid AS indexrelid, relation_oid AS indrelid, true AS indisprimary, true AS indisunique, numbers AS indkey,
        true AS indisvalid, len(numbers)::SMALLINT AS indnatts, len(numbers)::SMALLINT AS indnkeyatts, false AS indisclustered,
        false AS indisreplident, false AS indisexclusion, true AS indimmediate, true AS indisready, true AS indislive,
        [0::SMALLINT FOR n IN numbers] AS indoption, [0::BIGINT FOR n IN numbers] AS indclass, [0::BIGINT FOR n IN numbers] AS indcollation,
        NULL::VARCHAR AS indexprs, NULL::VARCHAR AS indpred, false AS indnullsnotdistinct
      FROM _keys)"},
    {"pg_catalog.pg_constraint", R"(
      SELECT oid, name AS conname, schema_oid AS connamespace, 'p' AS contype, relation_oid AS conrelid, 0::BIGINT AS confrelid,
        oid AS conindid, 0::BIGINT AS contypid, numbers AS conkey, NULL::SMALLINT[] AS confkey, false AS condeferrable,
        false AS condeferred, true AS convalidated, 0::BIGINT AS conparentid, ' ' AS confupdtype, ' ' AS confdeltype,
        ' ' AS confmatchtype, true AS conislocal, NULL::VARCHAR AS conbin, names AS key_names
      FROM _keys)"},
    {"pg_catalog.pg_am", "SELECT 403::BIGINT AS oid, 'btree' AS amname, 'i' AS amtype"},
    {"pg_catalog.pg_database", R"(
      SELECT oid, name AS datname, 10::BIGINT AS datdba, 6 AS encoding, 'C' AS datcollate, 'C' AS datctype, false AS datistemplate,
        true AS datallowconn, NULL::VARCHAR[] AS datacl, -1 AS datconnlimit, 0::BIGINT AS dattablespace
      FROM _databases)"},
    {"pg_catalog.pg_settings", R"(
      SELECT name, setting, NULL::VARCHAR AS unit, 'string' AS vartype, 'user' AS context, NULL::VARCHAR AS short_desc FROM _settings)"},
    {"pg_catalog.pg_roles", R"(
      SELECT 10::BIGINT AS oid, 'ingot' AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole, true AS rolcreatedb,
        true AS rolcanlogin, false AS rolreplication, false AS rolbypassrls, -1 AS rolconnlimit, NULL::TIMESTAMPTZ AS rolvaliduntil)"},
    {"pg_catalog.pg_user", "SELECT 'ingot' AS usename, 10::BIGINT AS usesysid, true AS usecreatedb, false AS usesuper"},
    {"pg_catalog.pg_tables", R"(
      SELECT schema_name AS schemaname, name AS tablename, 'ingot' AS tableowner, NULL::VARCHAR AS tablespace, has_key AS hasindexes,
        false AS hasrules, false AS hastriggers, false AS rowsecurity
      FROM _relations WHERE kind = 'r')"},
    {"pg_catalog.pg_views", "SELECT schema_name AS schemaname, name AS viewname, 'ingot' AS viewowner, definition FROM _relations WHERE kind = 'v'"},
    {"pg_catalog.pg_matviews", R"(
      SELECT schema_name AS schemaname, name AS matviewname, 'ingot' AS matviewowner, NULL::VARCHAR AS tablespace, false AS hasindexes,
        true AS ispopulated, definition
      FROM _relations WHERE kind = 'm')"},
    {"pg_catalog.pg_indexes", R"(
      SELECT schema_name AS schemaname, table_name AS tablename, name AS indexname, NULL::VARCHAR AS tablespace,
        'CREATE UNIQUE INDEX ' || name || ' ON ' || schema_name || '.' || table_name || ' USING btree (' || array_to_string(names, ', ') || ')' AS indexdef
      FROM _keys)"},
    {"pg_catalog.pg_sequences", "SELECT schema_name AS schemaname, name AS sequencename, 'ingot' AS sequenceowner FROM _relations WHERE kind = 'S'"},
    {"pg_catalog.pg_stat_user_tables", R"(
      SELECT oid AS relid, schema_name AS schemaname, name AS relname, NULL::BIGINT AS seq_scan, NULL::BIGINT AS seq_tup_read,
        NULL::BIGINT AS idx_scan, NULL::BIGINT AS idx_tup_fetch, inserted AS n_tup_ins, NULL::BIGINT AS n_tup_upd, inserted - rows AS n_tup_del,
        rows AS n_live_tup, 0::BIGINT AS n_dead_tup, 0::BIGINT AS n_mod_since_analyze, NULL::TIMESTAMPTZ AS last_vacuum,
        NULL::TIMESTAMPTZ AS last_autovacuum, NULL::TIMESTAMPTZ AS last_analyze, NULL::TIMESTAMPTZ AS last_autoanalyze
      FROM _relations WHERE kind IN ('r', 'm'))"},
    {"information_schema.table_constraints", R"(
      SELECT database_name AS constraint_catalog, schema_name AS constraint_schema, name AS constraint_name, database_name AS table_catalog,
        schema_name AS table_schema, table_name, 'PRIMARY KEY' AS constraint_type, 'NO' AS is_deferrable, 'NO' AS initially_deferred, 'NO' AS enforced
      FROM _keys)"},
    {"information_schema.key_column_usage", R"(
      SELECT database_name AS constraint_catalog, schema_name AS constraint_schema, name AS constraint_name, database_name AS table_catalog,
        schema_name AS table_schema, table_name, unnest(names) AS column_name, generate_subscripts(names, 1)::INTEGER AS ordinal_position,
        NULL::INTEGER AS position_in_unique_constraint
      FROM _keys)"},
    {"information_schema.constraint_column_usage", R"(
      SELECT database_name AS table_catalog, schema_name AS table_schema, table_name, unnest(names) AS column_name,
        database_name AS constraint_catalog, schema_name AS constraint_schema, name AS constraint_name
      FROM _keys)"},
    {"information_schema.sequences", R"(
      SELECT database_name AS sequence_catalog, schema_name AS sequence_schema, name AS sequence_name, 'bigint' AS data_type
      FROM _relations WHERE kind = 'S')"},
    {"information_schema.character_sets", R"(
      SELECT NULL::VARCHAR AS character_set_catalog, NULL::VARCHAR AS character_set_schema, 'UTF8' AS character_set_name,
        'UCS' AS character_repertoire, 'UTF8' AS form_of_use, NULL::VARCHAR AS default_collate_catalog,
        NULL::VARCHAR AS default_collate_schema, NULL::VARCHAR AS default_collate_name)"},
};

/// Tables that clients join to, about what a warehouse lacks.
constexpr Entry kEmptyTables[] = {
    {"pg_catalog.pg_collation", "oid:BIGINT collname collnamespace:BIGINT"},
    {"pg_catalog.pg_tablespace", "oid:BIGINT spcname spcowner:BIGINT spcacl:VARCHAR[] spcoptions:VARCHAR[]"},
    {"pg_catalog.pg_opclass", "oid:BIGINT opcname opcnamespace:BIGINT opcmethod:BIGINT opcdefault:BOOLEAN"},
    {"pg_catalog.pg_inherits", "inhrelid:BIGINT inhparent:BIGINT inhseqno:INTEGER inhdetachpending:BOOLEAN"},
    {"pg_catalog.pg_range", "rngtypid:BIGINT rngsubtype:BIGINT rngmultitypid:BIGINT"},
    {"pg_catalog.pg_enum", "oid:BIGINT enumtypid:BIGINT enumsortorder:FLOAT enumlabel"},
    {"pg_catalog.pg_extension", "oid:BIGINT extname extnamespace:BIGINT extversion"},
    {"pg_catalog.pg_shdescription", "objoid:BIGINT classoid:BIGINT description"},
    {"pg_catalog.pg_auth_members", "roleid:BIGINT member:BIGINT grantor:BIGINT admin_option:BOOLEAN"},
    {"pg_catalog.pg_foreign_table", "ftrelid:BIGINT ftserver:BIGINT ftoptions:VARCHAR[]"},
    {"pg_catalog.pg_partitioned_table", "partrelid:BIGINT partstrat partattrs:SMALLINT[]"},
    {"pg_catalog.pg_proc", "oid:BIGINT proname pronamespace:BIGINT prokind prorettype:BIGINT proowner:BIGINT"},
    {"pg_catalog.pg_depend", "classid:BIGINT objid:BIGINT objsubid:INTEGER refclassid:BIGINT refobjid:BIGINT refobjsubid:INTEGER deptype"},
    {"pg_catalog.pg_rewrite", "oid:BIGINT rulename ev_class:BIGINT ev_type"},
    {"information_schema.referential_constraints", "constraint_catalog constraint_schema constraint_name unique_constraint_catalog unique_constraint_schema unique_constraint_name match_option update_rule delete_rule"},
    {"information_schema.check_constraints", "constraint_catalog constraint_schema constraint_name check_clause"},
    {"information_schema.triggers", "trigger_catalog trigger_schema trigger_name event_manipulation event_object_schema event_object_table"},
    {"information_schema.role_table_grants", "grantor grantee table_catalog table_schema table_name privilege_type is_grantable"},
    {"information_schema.table_privileges", "grantor grantee table_catalog table_schema table_name privilege_type is_grantable"},
};
// clang-format on

std::optional<std::string_view> entry_in(std::span<const Entry> entries, std::string_view name) {
  const auto found = std::ranges::find(entries, name, &Entry::first);
  return found == entries.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace

std::optional<std::string_view> pg_table_query(std::string_view name) {
  return entry_in(
      kQueries, name == "pg_catalog.pg_stat_all_tables" ? "pg_catalog.pg_stat_user_tables" : name);
}

std::optional<std::string_view> empty_pg_table_columns(std::string_view name) {
  return entry_in(kEmptyTables, name);
}

}  // namespace ingot::query
