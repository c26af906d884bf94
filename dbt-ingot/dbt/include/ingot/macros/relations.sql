{% macro ingot__create_schema(relation) %}
  {% call statement('create_database') %} CREATE DATABASE IF NOT EXISTS {{ relation.include(schema=false, identifier=false) }} {% endcall %}
  {% call statement('create_schema') %} CREATE SCHEMA IF NOT EXISTS {{ relation.without_identifier() }} {% endcall %}
  {#- Both statements may have changed the current schema. -#}
  {% call statement('use_database') %} USE DATABASE {{ adapter.quote(target.database) }} {% endcall %}
{% endmacro %}

{% macro ingot__get_drop_sql(relation) %}
  DROP {{ relation.keyword }} IF EXISTS {{ relation }}
{% endmacro %}

{% macro ingot__rename_relation(from_relation, to_relation) %}
  {% call statement('rename_relation') %} ALTER TABLE {{ from_relation }} RENAME TO {{ to_relation }} {% endcall %}
{% endmacro %}

{% macro ingot__alter_column_type(relation, column_name, new_column_type) %}
  {% call statement('alter_column_type') %}
    ALTER TABLE {{ relation }} ALTER COLUMN {{ adapter.quote(column_name) }} TYPE {{ new_column_type }}
  {% endcall %}
{% endmacro %}

{% macro ingot__alter_relation_add_remove_columns(relation, add_columns, remove_columns) %}
  {% for column in add_columns or [] %}
    {% do run_query('ALTER TABLE ' ~ relation ~ ' ADD COLUMN ' ~ column.quoted ~ ' ' ~ column.data_type) %}
  {% endfor %}
  {% for column in remove_columns or [] %}
    {% do run_query('ALTER TABLE ' ~ relation ~ ' DROP COLUMN ' ~ column.quoted) %}
  {% endfor %}
{% endmacro %}

{% macro ingot__alter_relation_comment(relation, comment) %}
  COMMENT ON {{ relation.keyword }} {{ relation }} IS {{ adapter.literal(comment) }}
{% endmacro %}

{% macro ingot__alter_column_comment(relation, column_dict) %}
  {% set present = adapter.get_columns_in_relation(relation) | map(attribute='name') | map('lower') | list %}
  {% for name, column in column_dict.items() if name | lower in present %}
    COMMENT ON COLUMN {{ relation }}.{{ adapter.quote(name) }} IS {{ adapter.literal(column.description) }};
  {% endfor %}
{% endmacro %}

{% macro ingot__get_show_grant_sql(relation) %}
  show grants on table {{ relation }}
{% endmacro %}

{#- SHOW GRANTS also lists the owner, whose row is no grant to revoke. -#}
{% macro ingot__apply_grants(relation, grant_config, should_revoke=true) %}
  {% if grant_config %}
    {% set present = {} %}
    {% for row in run_query(get_show_grant_sql(relation)) if row['privilege'] != 'OWNERSHIP' %}
      {% do present.setdefault(row['privilege'], []).append(row['grantee_name']) %}
    {% endfor %}
    {% set revokes = get_dcl_statement_list(relation, diff_of_two_dicts(present, grant_config), get_revoke_sql) %}
    {% set grants = get_dcl_statement_list(relation, diff_of_two_dicts(grant_config, present), get_grant_sql) %}
    {% for statement in revokes + grants %}
      {% do run_query(statement) %}
    {% endfor %}
  {% endif %}
{% endmacro %}

{% macro ingot__get_binding_char() %}
  {{ return('?' if target.get('path') else '%s') }}
{% endmacro %}

{#- The options that tables and dynamic tables share. -#}
{% macro ingot_table_options() -%}
  {%- set keys = config.get('cluster_by') -%}
  {%- if keys %} CLUSTER BY ({{ keys if keys is string else keys | join(', ') }}){% endif -%}
  {%- if config.get('row_access_policy') %} WITH ROW ACCESS POLICY {{ config.get('row_access_policy') }}{% endif -%}
  {%- if config.get('table_tag') %} WITH TAG ({{ config.get('table_tag') }}){% endif -%}
{%- endmacro %}

{% macro ingot__create_table_as(temporary, relation, sql) -%}
  {%- set has_contract = config.get('contract').enforced and not temporary -%}
  {%- if has_contract %}{% do get_assert_columns_equivalent(sql) %}{% endif -%}
  {{ config.get('sql_header') or '' }}
  CREATE OR REPLACE {{ 'TEMPORARY' if temporary else 'TRANSIENT' if config.get('transient') }} TABLE {{ relation }}
  {{ get_table_columns_and_constraints() if has_contract }} {{ ingot_table_options() if not temporary }}
  AS (
{{ get_select_subquery(sql) if has_contract else sql }}
  );
{%- endmacro %}

{% macro ingot__get_columns_in_relation(relation) %}
  {{ return(adapter.get_columns_in_relation(relation)) }}
{% endmacro %}
