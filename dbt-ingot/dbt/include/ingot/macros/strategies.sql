{#- As on Snowflake: merge, which appends if there is no unique_key. -#}
{% macro ingot__get_incremental_default_sql(arguments) %}
  {{ return(get_incremental_merge_sql(arguments) if arguments.unique_key else get_incremental_append_sql(arguments)) }}
{% endmacro %}

{% macro ingot__get_delete_insert_merge_sql(target, source, unique_key, dest_columns, incremental_predicates) %}
  BEGIN; {{ default__get_delete_insert_merge_sql(target, source, unique_key, dest_columns, incremental_predicates) }}; COMMIT
{% endmacro %}

{% macro ingot__get_incremental_insert_overwrite_sql(arguments) %}
  {% set columns = config.get('overwrite_columns') or arguments.dest_columns | map(attribute='quoted') | list %}
  INSERT OVERWRITE INTO {{ arguments.target_relation }} ({{ columns | join(', ') }})
  SELECT {{ columns | join(', ') }} FROM {{ arguments.temp_relation }}
{% endmacro %}

{% macro ingot__get_incremental_microbatch_sql(arguments) %}
  {% set time = config.get('event_time') %}
  {% set conditions = [
    time ~ " >= CAST('" ~ model.batch.event_time_start ~ "' AS TIMESTAMP WITH TIME ZONE)",
    time ~ " < CAST('" ~ model.batch.event_time_end ~ "' AS TIMESTAMP WITH TIME ZONE)"] + (arguments.incremental_predicates or []) %}
  BEGIN;
  DELETE FROM {{ arguments.target_relation }} AS DBT_INTERNAL_TARGET WHERE ({{ conditions | join(') AND (') }});
  {{ get_incremental_append_sql(arguments) }};
  COMMIT
{% endmacro %}

{% macro ingot__snapshot_get_time() %} CAST(current_timestamp AS TIMESTAMP) {% endmacro %}

{% macro ingot__snapshot_string_as_time(timestamp) %} CAST('{{ timestamp }}' AS TIMESTAMP) {% endmacro %}
