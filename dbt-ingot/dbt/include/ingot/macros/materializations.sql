{% materialization dynamic_table, adapter='ingot' %}
  {{ return(ingot_materialize('dynamic_table', ingot_build_dynamic_table)) }}
{% endmaterialization %}

{% materialization materialized_view, adapter='ingot' %}
  {{ return(ingot_materialize('materialized_view', ingot_build_dynamic_table)) }}
{% endmaterialization %}

{% materialization table, adapter='ingot' %}
  {% set own = config.get('incremental_tables') %}
  {% if (target.incremental_tables if own is none else own) %}
    {{ return(ingot_materialize('dynamic_table', ingot_build_dynamic_table)) }}
  {% endif %}
  {{ return(ingot_materialize('table', ingot_build_table)) }}
{% endmaterialization %}

{% materialization view, adapter='ingot' %}
  {{ return(ingot_materialize('view', ingot_build_view)) }}
{% endmaterialization %}

{% materialization incremental, adapter='ingot' %}
  {% set existing = load_cached_relation(this) %}
  {% if existing and not existing.is_table and not existing.is_view and not should_full_refresh() %}
    {% do exceptions.raise_compiler_error(this ~ ' is a ' ~ existing.keyword ~ '. Run it once with --full-refresh.') %}
  {% endif %}
  {{ return(dbt.materialization_incremental_default()) }}
{% endmaterialization %}

{% macro ingot_materialize(type, build) %}
  {% set relation = this.incorporate(type=type) %}
  {% set existing = load_cached_relation(this) %}
  {% do run_hooks(pre_hooks, inside_transaction=false) %}
  {% do run_hooks(pre_hooks) %}
  {% do build(relation, existing) %}
  {% do apply_grants(relation, config.get('grants'), should_revoke=false) %}
  {% do persist_docs(relation, model) %}
  {% do run_hooks(post_hooks) %}
  {% do run_hooks(post_hooks, inside_transaction=false) %}
  {{ return({'relations': [relation]}) }}
{% endmacro %}

{#- Runs a CREATE. A relation of another type is dropped in the same transaction, so a failure loses nothing. -#}
{% macro ingot_create(relation, existing, create_sql) %}
  {% set changes_type = existing and existing.type != relation.type %}
  {% call statement('main') -%}
    {% if changes_type %} BEGIN; {{ get_drop_sql(existing) }}; {% endif %}
    {{ create_sql }}
    {% if changes_type %} COMMIT; {% endif %}
  {%- endcall %}
  {% if changes_type %}{% do adapter.cache_dropped(existing) %}{% endif %}
{% endmacro %}

{% macro ingot_report(message, rows=none) %}
  {% do store_raw_result('main', message=message, code=message.split(' ')[0], rows_affected=rows) %}
{% endmacro %}

{% macro ingot_build_table(relation, existing) %}
  {% do ingot_create(relation, existing, get_create_table_as_sql(false, relation, sql)) %}
{% endmacro %}

{% macro ingot_build_view(relation, existing) %}
  {% if config.get('contract').enforced %}{% do get_assert_columns_equivalent(sql) %}{% endif %}
  {% set query = '(\n' ~ sql ~ '\n)' %}
  {% if existing and existing.is_view and not should_full_refresh() and adapter.change_to(existing, '', query) == 'nothing' %}
    {#- Its sources may have changed under it. -#}
    {% do run_query('DESCRIBE TABLE ' ~ relation) %}
    {% do ingot_report('UNCHANGED') %}
  {% else %}
    {% set heading = (config.get('sql_header') or '') ~ '\nCREATE OR REPLACE ' ~ ('SECURE ' if config.get('secure') else '') %}
    {% do ingot_create(relation, existing, heading ~ 'VIEW ' ~ relation ~ ' AS ' ~ query ~ ';') %}
  {% endif %}
{% endmacro %}

{#- What follows CREATE OR ALTER, up to AS. A table without a lag is refreshed by dbt alone. -#}
{% macro ingot_dynamic_table_heading(relation) -%}
  {%- set lag = config.get('target_lag') -%}
  {%- set scheduler = config.get('scheduler') or (none if lag or relation.is_materialized_view else 'DISABLE') -%}
  {{ 'TRANSIENT ' if config.get('transient') }}{{ relation.keyword | upper }} {{ relation }}
  {%- if config.get('contract').enforced %} {{ get_table_columns_and_constraints() | trim }}{% endif -%}
  {%- for option, value in [('TARGET_LAG', lag), ('SCHEDULER', scheduler), ('WAREHOUSE', config.get('snowflake_warehouse')),
                            ('REFRESH_MODE', config.get('refresh_mode')), ('INITIALIZE', config.get('initialize'))] if value %} {{ option }} = {{ adapter.literal(value | string) }}
  {%- endfor -%}
  {%- if config.get('immutable_where') %} FROZEN WHERE ({{ config.get('immutable_where') }}){% endif -%}
  {{ ingot_table_options() }}
{%- endmacro %}

{% macro ingot_build_dynamic_table(relation, existing) %}
  {% set has_contract = config.get('contract').enforced %}
  {% if has_contract %}{% do get_assert_columns_equivalent(sql) %}{% endif %}
  {% set heading = ingot_dynamic_table_heading(relation) %}
  {% set query = '(\n' ~ (get_select_subquery(sql) if has_contract else sql) ~ '\n)' %}
  {% set is_new = not existing or existing.type != relation.type or should_full_refresh() %}
  {% set change = 'query' if is_new else adapter.change_to(existing, heading, query) %}
  {% set policy = config.get('on_configuration_change') %}
  {% if change == 'options' and policy == 'fail' %}
    {% do exceptions.raise_fail_fast_error('The options of ' ~ relation ~ ' have changed, and on_configuration_change is fail.') %}
  {% elif change == 'options' and policy == 'continue' %}
    {% do exceptions.warn('The options of ' ~ relation ~ ' have changed, and are not applied: on_configuration_change is continue.') %}
  {% elif change != 'nothing' %}
    {% set verb = (config.get('sql_header') or '') ~ ('\nCREATE OR REPLACE ' if is_new else '\nCREATE OR ALTER ') %}
    {% do ingot_create(relation, existing, verb ~ heading ~ ' AS ' ~ query ~ ';') %}
  {% endif %}
  {% if not is_new or (config.get('initialize') or '') | upper == 'ON_SCHEDULE' %}
    {% do ingot_refresh(relation) %}
  {% endif %}
{% endmacro %}

{% macro ingot_refresh(relation) %}
  {% set own = run_query('REFRESH DYNAMIC TABLE ' ~ relation).rows[-1] %}
  {% set rows = (own['rows_inserted'] | int) + (own['rows_deleted'] | int) %}
  {% do ingot_report(own['refresh_action'] ~ ' ' ~ rows, rows) %}
{% endmacro %}
