{# Raised whenever the same events or cells come to be read as other text or other counts. #}
{% macro reading_version() %}{{ return(1) }}{% endmacro %}
