{#- dbt's defaults for these are Snowflake's, so only the other dialects need their own. -#}

{% macro ingot__dateadd(datepart, interval, from_date_or_timestamp) -%}
  {%- if target.dialect == 'snowflake' -%}
    {{ default__dateadd(datepart, interval, from_date_or_timestamp) }}
  {%- else -%}
    ({{ from_date_or_timestamp }} + ({{ interval }}) * INTERVAL '{{ '3 months' if datepart == 'quarter' else '1 ' ~ datepart }}')
  {%- endif -%}
{%- endmacro %}

{% macro ingot__datediff(first_date, second_date, datepart) -%}
  {%- if target.dialect == 'snowflake' -%}
    {{ default__datediff(first_date, second_date, datepart) }}
  {%- else -%}
    date_diff('{{ datepart }}', CAST({{ first_date }} AS TIMESTAMP), CAST({{ second_date }} AS TIMESTAMP))
  {%- endif -%}
{%- endmacro %}

{% macro ingot__array_construct(inputs, data_type) -%}
  {%- if target.dialect == 'snowflake' -%}
    array_construct({{ inputs | join(', ') }})
  {%- else -%}
    {{ default__array_construct(inputs, data_type) }}
  {%- endif -%}
{%- endmacro %}

{% macro ingot__current_timestamp() %}current_timestamp{% endmacro %}

{% macro ingot__safe_cast(field, type) -%}
  {{ 'CAST' if type | upper == 'VARIANT' else 'TRY_CAST' }}({{ field }} AS {{ type }})
{%- endmacro %}
